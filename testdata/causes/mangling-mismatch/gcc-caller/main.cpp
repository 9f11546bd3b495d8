template <class T, T N> int fixed();
int main() { return fixed<int, 4>(); }
