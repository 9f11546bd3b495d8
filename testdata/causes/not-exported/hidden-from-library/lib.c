int hook_fired(void);
int fire(void) { return hook_fired(); }
