#include <stdio.h>
int run(void) { return puts("run"); }
