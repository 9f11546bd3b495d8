int ncclGroupStart(void), ncclAllReduce(void), ncclGroupEnd(void);
int reduce(void) { return ncclGroupStart() + ncclAllReduce() + ncclGroupEnd(); }
