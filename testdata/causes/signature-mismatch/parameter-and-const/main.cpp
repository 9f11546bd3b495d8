struct Shape { int area() const; };
int scale(Shape&, float, bool);
int main() {
  Shape shape;
  return scale(shape, 2, true) + shape.area();
}
