struct Shape { int area(); };
int Shape::area() { return 0; }
int scale(Shape&, double, bool) { return 0; }
