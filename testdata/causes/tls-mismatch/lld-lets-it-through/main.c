extern int depth;

int main(void) { return depth != 3; }
