extern "C" int nvmlInit(), helper();
int scale(double);
int run() { return nvmlInit() + helper() + scale(1); }
