int first(int* list) { return list[0]; }
