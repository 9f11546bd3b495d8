namespace phi {
struct CPUContext;
template <class T, class Context> void PowKernel(T);
template <class T> struct Buffer { void fill(); void clear(); };
}
