int scale(int);
int main() { return scale(0); }
