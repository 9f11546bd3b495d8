#include <vector>
template <class T> T twice(T x) { return x + x; }
inline int zero() { return 0; }
int api() { return std::vector<int>(1)[0] + twice(zero()); }
