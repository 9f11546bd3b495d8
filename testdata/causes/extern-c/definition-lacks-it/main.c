int add_up(int, int);
int main(void) { return add_up(0, 0); }
