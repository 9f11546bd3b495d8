template <class T, T N> int fixed() { return 0; }
template int fixed<int, 4>();
