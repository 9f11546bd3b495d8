#include "kernels.h"
namespace phi {
template <class T, class Context> void AddKernel(const Context&, const std::vector<T>&) {}
template <class T, class Context> std::string NameKernel(const Context&, T*) { return ""; }
template void AddKernel(const CPUContext&, const std::vector<float>&);
template std::string NameKernel(const CPUContext&, float*);
}
