#include <type_traits>
template <class T, std::enable_if_t<std::is_integral<T>::value, int> = 0> T half(T);
