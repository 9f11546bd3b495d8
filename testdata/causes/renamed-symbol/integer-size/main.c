void dmatmul_(void), cmat_dot(void);
int main(void) { dmatmul_(); cmat_dot(); }
