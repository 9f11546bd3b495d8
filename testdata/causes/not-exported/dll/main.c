int codec_open(void), codec_reset(void);
int main(void) { return codec_open() + codec_reset(); }
