int extra(void);
int api(void) { return VALUE; }
