template <class T> T twice(T t) { return t + t; }
template int twice(int);
template float twice(float);
