#include <list>
int total(std::list<int>) { return 0; }
