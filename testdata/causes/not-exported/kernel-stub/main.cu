template <class T> __global__ void fill(T*);
int main() { fill<float><<<1, 1>>>(nullptr); }
