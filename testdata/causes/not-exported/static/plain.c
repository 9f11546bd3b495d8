static int plain_helper(void) { return 0; }
int plain_use(void) { return plain_helper(); }
