int reduce(void);
int main(void) { return reduce(); }
