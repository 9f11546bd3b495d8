#include <dlfcn.h>
int host_log(void) { return 0; }
int main(void) { return !dlopen("./plugin.so", RTLD_NOW); }
