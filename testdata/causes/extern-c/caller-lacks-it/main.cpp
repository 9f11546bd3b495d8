int add_up(int, int);
int main() { return add_up(0, 0); }
