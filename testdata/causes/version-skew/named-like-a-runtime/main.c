void rtcore_open(void), rtcore_read(void), rtcore_seek(void);

int main(void) {
    rtcore_open();
    rtcore_read();
    rtcore_seek();
}
