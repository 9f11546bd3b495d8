struct Store { static int GetObject(int); };
