int host_log(void);
int plugin_start(void) { return host_log(); }
