namespace maths { int add_up(int, int); }
int main() { return maths::add_up(0, 0); }
