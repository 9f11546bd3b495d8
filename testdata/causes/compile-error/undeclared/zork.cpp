int zork_open() { return 0; }
