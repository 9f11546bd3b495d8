#ifndef API
#define API
#endif
API extern int level;
int main(void) { return level; }
