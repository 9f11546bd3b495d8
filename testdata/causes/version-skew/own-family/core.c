int vm_tool_hook(void);
int vm_start(void) { return vm_tool_hook(); }
int vm_stop(void) { return 0; }
int vm_step(void) { return 0; }
