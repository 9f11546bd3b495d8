int core_run(int);

int main(void) { return core_run(1) - 3; }
