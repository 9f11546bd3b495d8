namespace phi {
struct CPUContext {};
struct GPUContext {};
template <class T, class Context> void AddKernel(const Context&, T*);
template <class T, class Context> void CastKernel(const Context&, T*);
void Run();
}
