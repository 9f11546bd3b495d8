int vendor_init(void);
int api_open(void) { return vendor_init(); }
