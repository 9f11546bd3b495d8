#include "kernels.h"
int main() {
  phi::CPUContext cpu;
  phi::AddKernel<float>(cpu, {});
  phi::AddKernel<double>(cpu, {});
  phi::NameKernel<int>(cpu, nullptr);
}
