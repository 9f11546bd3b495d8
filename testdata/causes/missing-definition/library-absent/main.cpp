namespace vendor {
struct Image { Image(); ~Image(); int width() const { return 0; } };
void start(), stop();
}
int main() { vendor::start(); vendor::Image().width(); vendor::stop(); }
