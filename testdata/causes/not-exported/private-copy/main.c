int pack_bytes(void), image_save(void);
int main(void) { return pack_bytes() + image_save(); }
