#ifdef CALC_STATIC
#define API
#else
#define API __declspec(dllimport)
#endif
API int add(int, int);
int main(void) { return add(1, -1); }
