int ncclAllReduce(void) { return 0; }
int ncclCommInitAll(void) { return 0; }
