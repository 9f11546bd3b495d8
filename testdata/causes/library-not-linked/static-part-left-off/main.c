int compile(void);
int main(void) { return compile(); }
