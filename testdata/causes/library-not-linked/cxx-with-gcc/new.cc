int main() { delete new int; }
