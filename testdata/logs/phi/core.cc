#include "kernels.h"

void phi::Run() {
  GPUContext gpu;
  AddKernel<float>(gpu, nullptr);
  AddKernel<double>(gpu, nullptr);
  CastKernel<float>(gpu, nullptr);
}
