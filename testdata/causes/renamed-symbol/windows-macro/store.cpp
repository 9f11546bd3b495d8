#include "store.h"
int Store::GetObject(int) { return 0; }
