#include <string>
int older(const std::string&) { return 0; }
