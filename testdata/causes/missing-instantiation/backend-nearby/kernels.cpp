#include "kernels.h"
namespace phi {
template <class T, class Context> void AddKernel(T) {}
template <class T, class Context> void CastKernel(T) {}
template void AddKernel<float, CONTEXT>(float);
template void AddKernel<double, CONTEXT>(double);
template void CastKernel<float, CONTEXT>(float);
template void CastKernel<double, CONTEXT>(double);
}
