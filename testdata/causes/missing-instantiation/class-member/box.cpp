#include "box.h"
template <class T> store::Box<T>::Box() {}
template <class T> T store::Box<T>::get() const { return T(); }
template <class T> int store::Box<T>::count = 0;
template struct store::Box<int>;
