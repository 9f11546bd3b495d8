int helper(int), tucked();
extern const int row_limit;
extern "C" int plain_helper();
int main() { return helper(0) + tucked() + row_limit + plain_helper(); }
