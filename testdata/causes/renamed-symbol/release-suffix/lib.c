void uni_length_72(void) {}
void uni_upper_72(void) {}
