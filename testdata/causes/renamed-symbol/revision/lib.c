void drvMemAlloc_v2(void) {}
