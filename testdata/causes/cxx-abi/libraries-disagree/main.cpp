#include <string>
int older(const std::string&), newer(const std::string&);
int main() { return older("") + newer(""); }
