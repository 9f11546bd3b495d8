#include "half.h"
int main() { return half(0); }
