// What the C++ standard library's headers say.
#ifdef _DLL
#pragma detect_mismatch("RuntimeLibrary", "MD_DynamicRelease")
#else
#pragma detect_mismatch("RuntimeLibrary", "MT_StaticRelease")
#endif
