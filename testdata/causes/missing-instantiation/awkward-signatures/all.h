#include <cstddef>
#include <type_traits>
#include <vector>
struct Any {
  template <class T> Any(T, char);
  template <class T> operator T*() const;
  template <class T> static T zero;
};
template <class T> struct Box { template <class U> void put(U&&) &&; };
template <class... T> int print(const T&...);
template <class T> std::enable_if_t<std::is_integral<T>::value, T> twice(T);
template <class T> void (*handler())(T);
template <class C> int first(const typename C::value_type&);
template <std::size_t N, bool B> int sized(int (&)[N]);
template <class T> bool operator<<(Any, T);
