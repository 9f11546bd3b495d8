namespace geo {
struct Point {};
template <class T> int size(const T&);
template <class T> class Box { public: static int get(); };
}
