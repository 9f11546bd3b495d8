int helper(void);

int answer(void) { return helper(); }
