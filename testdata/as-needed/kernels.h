namespace phi {
struct GPUContext {};
struct float16 {
  unsigned short bits;
};

template <typename T, typename Context> void CastKernel(const Context&, T*);
template <typename T, typename Context> void ConcatKernel(const Context&, T*);

void RunGraph();
}
