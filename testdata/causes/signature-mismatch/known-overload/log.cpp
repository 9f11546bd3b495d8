#include "log.h"
Log::Log() {}
void Log::put(int) {}
