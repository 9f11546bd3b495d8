void launch(void);
int cudaDeviceSynchronize(void);
int main(void) { return launch(), cudaDeviceSynchronize(); }
