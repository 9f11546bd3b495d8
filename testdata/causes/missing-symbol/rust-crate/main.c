unsigned own_id(void);
int main(void) { return !own_id(); }
