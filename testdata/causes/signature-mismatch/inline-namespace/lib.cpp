#include "text.h"
int text::width(int) { return 0; }
