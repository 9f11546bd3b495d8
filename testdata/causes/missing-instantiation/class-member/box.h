#include <string>
namespace store {
template <class T> struct Box { Box(); T get() const; static int count; };
}
