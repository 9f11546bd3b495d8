int store_compact(void) { return 0; }
