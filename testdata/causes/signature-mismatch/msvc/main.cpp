struct Point;
int size(), move(Point*);
int main() { return size() + move(nullptr); }
