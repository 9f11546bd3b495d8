#include "log.h"
int main() { Log log; log.put(1); log.put(1.0); }
