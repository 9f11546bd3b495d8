#pragma detect_mismatch("_ITERATOR_DEBUG_LEVEL", "0")
int add(int a, int b) { return a + b; }
