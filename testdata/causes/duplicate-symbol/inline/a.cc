#include "count.h"

int main() { return count(); }
