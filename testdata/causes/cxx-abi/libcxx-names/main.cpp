namespace std { namespace __1 { void __of_a_later_release(); } }
int main() { std::__1::__of_a_later_release(); }
