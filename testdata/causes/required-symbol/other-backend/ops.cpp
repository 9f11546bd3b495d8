namespace ops {
struct Cpu;
struct Gpu;
template <class T, class Device> T add(T a, T b) { return a + b; }
template float add<float, Cpu>(float, float);
#ifdef WITH_GPU
template float add<float, Gpu>(float, float);
#endif
}
