extern void* stderr;
void* log_stream(void) { return stderr; }
