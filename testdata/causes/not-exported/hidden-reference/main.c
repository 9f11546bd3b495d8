#pragma GCC visibility push(hidden)
int codec_reset(void);
#pragma GCC visibility pop
int main(void) { return codec_reset(); }
