#include "kernels.h"

int main() { phi::RunGraph(); }
