int lua_gettop(void*);
int luaopen_module(void* state) { return lua_gettop(state); }
