struct Log { Log(); void put(int); void put(double); };
