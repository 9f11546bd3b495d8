int main() { return zork_open(); }
