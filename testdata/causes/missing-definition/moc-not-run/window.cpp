struct QMetaObject { int revision; };
struct Window { static const QMetaObject staticMetaObject; int show(); };
int Window::show() { return staticMetaObject.revision; }
