void rb_insert(void);

void add(void) { rb_insert(); }
