int codec_reset(void);
int main(void) { return codec_reset(); }
