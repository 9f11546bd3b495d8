#include "counter.h"
void Counter::add() { ++total; }
