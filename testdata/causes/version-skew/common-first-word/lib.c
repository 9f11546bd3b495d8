int get_margin(void) { return 0; }
int get_columns(void) { return 0; }
