namespace text { inline namespace RELEASE { int width(int); } }
