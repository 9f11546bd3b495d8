#include "all.h"
int main() { return ml::Tensor().to(base::Device()); }
