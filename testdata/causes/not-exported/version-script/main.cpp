namespace codec { int open(), reset(); }
int main() { return codec::open() + codec::reset(); }
