int vm_start(void);
int main(void) { return vm_start(); }
