int __stdcall blend(int a, int b, int c) { return 0; }
