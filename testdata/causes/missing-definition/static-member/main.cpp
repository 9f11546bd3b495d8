#include "counter.h"
int main() { Counter().add(); }
