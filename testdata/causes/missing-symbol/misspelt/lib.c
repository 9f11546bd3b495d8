int receive_packet(void) { return 0; }
