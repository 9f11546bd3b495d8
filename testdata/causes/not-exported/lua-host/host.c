#include <dlfcn.h>
int lua_gettop(void* state) { return 0; }
int main(void) { return !dlopen("./module.so", RTLD_NOW); }
