#include <string>
int greet(const std::string&, int);
int main() { return greet("", 1); }
