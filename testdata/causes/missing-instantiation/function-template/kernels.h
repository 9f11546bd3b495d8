#include <string>
#include <vector>
namespace phi {
struct CPUContext {};
template <class T, class Context> void AddKernel(const Context&, const std::vector<T>&);
template <class T, class Context> std::string NameKernel(const Context&, T*);
}
