int ncclAllReduce(void) { return 0; }
int ncclCommInitAll(void) { return 0; }
#ifdef NCCL2
int ncclGroupStart(void) { return 0; }
int ncclGroupEnd(void) { return 0; }
#endif
