int rt_open(void), rt_poll(void);
int main(void) { return CALL(); }
