int first(int*);
int main(int count, char** words) { return first(&count) - 1 + !words[0]; }
