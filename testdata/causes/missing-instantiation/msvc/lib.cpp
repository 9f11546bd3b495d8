#include "geo.h"
template <class T> int geo::size(const T&) { return 0; }
template <class T> int geo::Box<T>::get() { return 0; }
template int geo::size(const int&);
template class geo::Box<int>;
