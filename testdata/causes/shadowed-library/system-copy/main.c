int later(void);
int main(void) { return later(); }
