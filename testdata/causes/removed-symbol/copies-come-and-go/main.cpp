template <class T> T twice(T x) { return x + x; }
int api();
int main() { return api() + twice(0); }
