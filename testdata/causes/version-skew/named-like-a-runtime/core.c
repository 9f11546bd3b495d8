void rtcore_open(void) {}
void rtcore_read(void) {}
void rtcore_close(void) {}
#ifdef NEW
void rtcore_seek(void) {}
#endif
