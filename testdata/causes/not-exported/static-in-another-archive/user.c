extern int primes[];
int user(void) { return primes[0]; }
