namespace base { struct Device { Device(); }; }
namespace ml { struct Tensor { Tensor(); int rank() const; int to(base::Device); }; }
