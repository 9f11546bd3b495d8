struct Pear {};
bool operator==(const Pear&, const Pear&) { return true; }
