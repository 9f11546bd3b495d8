class Point;
long size() { return 0; }
int move(Point*) { return 0; }
