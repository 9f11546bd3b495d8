int rt_open(void) { return 0; }
int rt_poll(void) { return 0; }
