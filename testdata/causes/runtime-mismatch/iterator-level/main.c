#pragma detect_mismatch("_ITERATOR_DEBUG_LEVEL", "2")
int add(int, int);
int main(void) { return add(1, -1); }
