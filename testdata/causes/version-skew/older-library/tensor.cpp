#include "all.h"
ml::Tensor::Tensor() {}
int ml::Tensor::rank() const { return 0; }
