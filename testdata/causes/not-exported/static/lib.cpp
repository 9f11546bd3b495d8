static int helper(int) { return 0; }
namespace { int tucked() { return 0; } }
const int row_limit = 3;
const int* use() { return &row_limit + helper(0) + tucked(); }
