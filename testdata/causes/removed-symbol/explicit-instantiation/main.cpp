template <class T> T twice(T);
int main() { return twice(0.0); }
