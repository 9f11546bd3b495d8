extern int errno;

int main(void) { return errno; }
