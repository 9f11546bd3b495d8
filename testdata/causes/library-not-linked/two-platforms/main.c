void* log_stream(void);
int main(void) { return !log_stream(); }
