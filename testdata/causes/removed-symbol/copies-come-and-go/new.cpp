#include <map>
template <class T> T twice(T x) { return x + x; }
int api() { return std::map<int, int>()[0] + twice(0.0); }
