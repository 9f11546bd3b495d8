static void step(void) {}

void walk(void) { step(); }
