int later(void) { return 0; }
