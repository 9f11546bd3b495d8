namespace calc { int add(int, int); }
int main() { return calc::add(1, -1); }
