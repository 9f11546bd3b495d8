#include <string>
int greet(const std::string&) { return 0; }
std::string name() { return ""; }
