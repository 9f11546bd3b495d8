#include "text.h"
int main() { return text::width(1); }
