__thread int depth = 3;
