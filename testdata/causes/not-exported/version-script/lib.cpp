namespace codec {
int open() { return 0; }
int reset() { return 0; }
}
