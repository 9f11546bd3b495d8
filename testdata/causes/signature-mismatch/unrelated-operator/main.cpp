struct Apple {};
bool operator==(const Apple&, const Apple&);
int main() { return Apple() == Apple(); }
