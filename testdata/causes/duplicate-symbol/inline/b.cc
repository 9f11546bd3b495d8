#include "count.h"

int other() { return count(); }
