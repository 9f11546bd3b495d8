int scale(long x) { return x; }
