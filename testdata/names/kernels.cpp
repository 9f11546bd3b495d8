#include "kernels.h"
namespace phi {
template <class T, class Context> void PowKernel(T) { static int calls; [] { ++calls; }(); }
template void PowKernel<float, CPUContext>(float);
template void PowKernel<int, CPUContext>(int);

// Only mentions a kernel.
template <void (*Kernel)(float)> struct KernelImpl { static void Compute() { Kernel(0); } };
template struct KernelImpl<&PowKernel<float, CPUContext>>;

template <class T> void Buffer<T>::fill() {}
template <class T> void Buffer<T>::clear() {}
template struct Buffer<int>;
}
#pragma GCC visibility push(hidden)
template <class T> void Tucked(T) {}
template void Tucked(char);
