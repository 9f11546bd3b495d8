struct Counter { static int total; void add(); };
