__declspec(dllexport) int codec_open(void) { return 0; }
int codec_reset(void) { return 0; }
