#include "kernels.h"

namespace phi {
template <typename T, typename Context> void CastKernel(const Context&, T*) {}
template <typename T, typename Context> void ConcatKernel(const Context&, T*) {}

template void CastKernel(const GPUContext&, float*);
template void CastKernel(const GPUContext&, float16*);
template void ConcatKernel(const GPUContext&, float*);
template void ConcatKernel(const GPUContext&, double*);
}
