int nvmlInit(void) { return 0; }
