#include <vector>
int sum(const std::vector<int>&);
int main() { return sum({}); }
