int legacy_hook(void);
int api(void) { return VALUE; }
