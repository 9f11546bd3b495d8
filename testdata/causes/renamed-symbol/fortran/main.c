void solve_all(void), RESET_ALL(void);
int main(void) { solve_all(); RESET_ALL(); }
