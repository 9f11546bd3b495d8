#include "box.h"
int main() { return store::Box<std::string>().get().size() + store::Box<std::string>::count; }
