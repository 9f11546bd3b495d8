int solve_all(void);
int solve_all_(void) { return solve_all(); }
int main(void) { return solve_all_(); }
