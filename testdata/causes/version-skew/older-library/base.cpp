#include "all.h"
base::Device::Device() {}
