int depth = 3;
