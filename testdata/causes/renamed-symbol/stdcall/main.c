int blend(int, int, int);
int main(void) { return blend(0, 0, 0); }
