#include "widget.h"
int main() { Widget().resize(1); }
