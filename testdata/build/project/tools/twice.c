int util_twice(int);

int main(void) { return util_twice(0); }
