int pack_bytes(void) { return 0; }
