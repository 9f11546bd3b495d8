#ifndef API
#define API
#endif
__declspec(dllexport) int version(void) { return 1; }
API int add(int a, int b) { return a + b; }
