#include <math.h>

int main(int count, char** words) { return cbrt(count) != 1; }
