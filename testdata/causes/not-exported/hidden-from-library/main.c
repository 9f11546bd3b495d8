int fire(void);
int hook_fired(void) { return 0; }
int main(void) { return fire(); }
