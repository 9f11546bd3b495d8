template <class T> __global__ void fill(T*) {}
template __global__ void fill(float*);
