foreach(name app app_again)
  add_executable(${name} app.c)
  target_link_libraries(${name} PRIVATE core)
endforeach()

add_executable(twice twice.c)
if(NOT OMIT STREQUAL "util")
  target_link_libraries(twice PRIVATE util)
endif()
