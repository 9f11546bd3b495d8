template <class T> T twice(T);
int main() { return twice(0) + twice(0.f); }
