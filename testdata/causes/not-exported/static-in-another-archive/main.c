int user(void), other(int);
int main(void) { return user() + other(0); }
