int vanished(int);
__attribute__((noinline)) static int work(int a, int b) { return vanished(a) + b; }
int main(int count, char** words) { return work(count, 3); }
