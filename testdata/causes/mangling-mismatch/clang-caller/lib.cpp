#include "half.h"
template <class T, std::enable_if_t<std::is_integral<T>::value, int>> T half(T t) { return t / 2; }
template int half(int);
