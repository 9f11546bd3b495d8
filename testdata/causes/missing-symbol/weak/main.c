int optional_hook(void) __attribute__((weak));
int main(void) { return optional_hook ? optional_hook() : 0; }
