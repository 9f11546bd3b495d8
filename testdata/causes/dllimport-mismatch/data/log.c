__declspec(dllexport) int level = 0;
