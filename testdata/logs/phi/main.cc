#include "kernels.h"

int main() { phi::Run(); }
