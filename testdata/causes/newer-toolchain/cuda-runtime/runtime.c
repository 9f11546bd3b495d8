void __cudaRegisterFatBinary(void) {}
