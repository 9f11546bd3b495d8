#include "kernels.h"
using namespace phi;
int main() {
  AddKernel<float, GPUContext>(1), AddKernel<double, GPUContext>(1);
  CastKernel<float, GPUContext>(1), CastKernel<double, GPUContext>(1);
}
