extern __thread int depth;

int main(void) { return depth != 3; }
