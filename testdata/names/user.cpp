#include "kernels.h"
template <class T> void Tucked(T);
void use() {
  phi::PowKernel<float, phi::CPUContext>(1);
  phi::PowKernel<double, phi::CPUContext>(1);
  phi::Buffer<long>().fill();
  Tucked('a');
}
