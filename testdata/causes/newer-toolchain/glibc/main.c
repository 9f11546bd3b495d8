long parse(const char*) __asm__("__isoc23_strtol");
int main(void) { return parse("0"); }
