#!/bin/sh
# Rebuilds the sample. The binaries are checked in, so that trying symaudit takes no other step.
set -e
cd "$(dirname "$0")"
small="-fPIC -shared -s -Wl,-z,noseparate-code"
c++ $small gpu.cc -o libphi_gpu.so -Wl,-soname,libphi_gpu.so
c++ $small core.cc -o libphi_core.so -Wl,-soname,libphi_core.so
c++ -c main.cc
