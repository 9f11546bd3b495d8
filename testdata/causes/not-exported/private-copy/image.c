int pack_bytes(void);
int image_save(void) { return pack_bytes(); }
