int vendor_init(void) { return 0; }
