int util_twice(int n) { return 2 * n; }
