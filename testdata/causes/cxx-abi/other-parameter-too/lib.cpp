#include <string>
int greet(const std::string&, long) { return 0; }
