#include "kernels.h"
namespace phi {
template <class T, class Context> void AddKernel(T) {}
template <class T, class Context> void CastKernel(T) {}
template void AddKernel<float, CPUContext>(float);
template void AddKernel<double, CPUContext>(double);
template void CastKernel<float, CPUContext>(float);
template void CastKernel<double, CPUContext>(double);
}
