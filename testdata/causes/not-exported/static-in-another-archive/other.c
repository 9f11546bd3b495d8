static int primes[] = {2, 3};
int other(int i) { return primes[i]; }
