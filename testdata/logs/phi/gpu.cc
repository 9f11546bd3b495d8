#include "kernels.h"

namespace phi {
template <class T, class Context> void AddKernel(const Context&, T*) {}
template <class T, class Context> void CastKernel(const Context&, T*) {}
template void AddKernel(const GPUContext&, float*);
template void AddKernel(const GPUContext&, double*);
template void CastKernel(const GPUContext&, float*);
}
