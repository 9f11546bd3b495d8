#include <list>
int total(std::list<int>);
int main() { return total({}); }
