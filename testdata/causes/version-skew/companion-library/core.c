int store_open(void) { return 0; }
int store_close(void) { return 0; }
