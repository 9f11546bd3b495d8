#include <windows.h>
#include "store.h"
int main() { return Store::GetObject(0); }
