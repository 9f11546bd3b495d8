int store_open(void), store_compact(void);
int main(void) { return store_open() + store_compact(); }
