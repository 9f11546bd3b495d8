void dmatmul_64_(void) {}
void cmat_dot64_(void) {}
