int emit(void);
int compile(void) { return emit(); }
