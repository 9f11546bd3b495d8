int answer(void) { return 0; }
