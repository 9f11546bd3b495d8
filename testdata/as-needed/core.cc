#include "kernels.h"

void phi::RunGraph() {
  GPUContext gpu;
  CastKernel<float>(gpu, nullptr);
  CastKernel<float16>(gpu, nullptr);
  ConcatKernel<float>(gpu, nullptr);
  ConcatKernel<double>(gpu, nullptr);
}
