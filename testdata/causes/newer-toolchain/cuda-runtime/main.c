void __cudaRegisterFatBinary(void), __cudaPushCallConfiguration(void);
int main(void) { __cudaRegisterFatBinary(); __cudaPushCallConfiguration(); }
