namespace phi {
struct CPUContext;
struct GPUContext;
template <class T, class Context> void AddKernel(T);
template <class T, class Context> void CastKernel(T);
}
