#include "all.h"
template <class T> Any::Any(T, char) {}
template <class T> Any::operator T*() const { return nullptr; }
template <class T> template <class U> void Box<T>::put(U&&) && {}
template <class... T> int print(const T&...) { return 0; }
template <class T> std::enable_if_t<std::is_integral<T>::value, T> twice(T t) { return t; }
template <class T> void (*handler())(T) { return nullptr; }
template <class C> int first(const typename C::value_type&) { return 0; }
template <std::size_t N, bool B> int sized(int (&)[N]) { return 0; }
template <class T> bool operator<<(Any, T) { return false; }
template <class T> T Any::zero = 0;
