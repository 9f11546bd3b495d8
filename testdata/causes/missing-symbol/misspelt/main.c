int recieve_packet(void);
int main(void) { return recieve_packet(); }
