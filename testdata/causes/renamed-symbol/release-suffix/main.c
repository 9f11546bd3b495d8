void uni_length_70(void);
int main(void) { uni_length_70(); }
