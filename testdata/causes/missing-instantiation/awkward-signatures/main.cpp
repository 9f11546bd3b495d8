#include "all.h"
int main() {
  Any any(1.0, 'a');
  int* pointer = any;
  int three[3] = {};
  Box<int>().put(pointer);
  handler<char>();
  return print(1, 2.0, "text") + twice(0) + first<std::vector<int>>(0) + sized<3, true>(three) +
         (any << 'c') + Any::zero<long>;
}
