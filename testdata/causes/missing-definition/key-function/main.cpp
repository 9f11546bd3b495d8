struct Shape { virtual void draw(); Shape() {} };
int main() { Shape shape; }
