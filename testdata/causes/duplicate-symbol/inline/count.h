inline int& count() {
  static int value;
  return value;
}
