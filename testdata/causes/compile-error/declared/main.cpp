int zork_open();

int main() { return zork_open(); }
