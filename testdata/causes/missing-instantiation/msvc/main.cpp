#include "geo.h"
int main() { return geo::size(geo::Point()) + geo::Box<long>::get(); }
