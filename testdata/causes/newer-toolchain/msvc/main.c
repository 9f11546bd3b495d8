void __std_find_trivial_4(void);
int main(void) { __std_find_trivial_4(); }
