struct Pass { virtual void run(); };
struct Mine : Pass { void run() override {} };
int main() { Mine mine; }
