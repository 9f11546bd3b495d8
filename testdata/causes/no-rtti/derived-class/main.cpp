#include "pass.h"
struct Mine : ir::Pass {};
int main() { Mine mine; }
