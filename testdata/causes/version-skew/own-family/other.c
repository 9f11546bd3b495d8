int copy_bytes(void) { return 0; }
