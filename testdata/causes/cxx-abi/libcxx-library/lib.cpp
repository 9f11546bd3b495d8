#include <vector>
int sum(const std::vector<int>&) { return 0; }
