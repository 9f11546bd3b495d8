int cublasOfALaterRelease(void);
int main(void) { return cublasOfALaterRelease(); }
