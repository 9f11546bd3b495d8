#include <string>
int greet(const std::string&);
std::string name();
int main() { return greet(name()); }
