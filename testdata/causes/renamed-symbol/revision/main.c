void drvMemAlloc(void);
int main(void) { drvMemAlloc(); }
