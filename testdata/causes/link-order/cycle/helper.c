int base(void);

int helper(void) { return base(); }
