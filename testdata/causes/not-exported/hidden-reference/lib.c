int codec_reset(void) { return 0; }
