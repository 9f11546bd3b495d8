void step(void);

int main(void) { step(); }
