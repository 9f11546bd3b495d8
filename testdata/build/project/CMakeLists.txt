cmake_minimum_required(VERSION 3.18)
project(sample C)
set(OMIT "" CACHE STRING "The dependency to leave out: gpu or util")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS ${EXPORT_ALL})

add_subdirectory(lib)
add_subdirectory(tools)
