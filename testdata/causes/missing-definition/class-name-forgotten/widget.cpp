#include "widget.h"
Widget::Widget() {}
void resize(int) {}
