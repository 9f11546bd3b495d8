int store_open(void) { return 0; }
#ifdef NEW
int store_compact(void) { return 0; }
#endif
