#include <string>
int newer(const std::string&) { return 0; }
