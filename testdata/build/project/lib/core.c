int gpu_add(int, int);
int util_twice(int);

int core_run(int n) { return gpu_add(util_twice(n), 1); }
