#!/bin/sh
# Writes a Ninja build of many C++ programs that share libraries, and compiles its objects.
# Nothing is linked: time `symaudit build DIR` against `ninja -C DIR`, and undo the links
# with `ninja -C DIR -t clean -r link solink alink`.
set -eu
[ $# -ge 1 ] || { echo "usage: $0 DIR [PROGRAMS=1000] [LIBRARIES=100]" >&2; exit 2; }
dir=$1 programs=${2:-1000} libraries=${3:-100}
mkdir -p "$dir/src"
cd "$dir"

# Every fourth library is static. Each uses the one at half its number, and has 200 functions.
# Each program calls 20 functions in each of 10 libraries.
awk -v programs="$programs" -v libraries="$libraries" '
function file(l) { return "lib/libpart" l (l % 4 == 3 ? ".a" : ".so") }
function declare(l, f) { return "namespace part" l " { int step" f "(int); }" }
function add_with_dependencies(l) { for (; !(l in used); l = int(l / 2)) used[l] = 1 }
function used_files(  l, list) {
  for (l = libraries - 1; l >= 0; l--) if (l in used) list = list " " file(l)
  split("", used)
  return list
}
BEGIN {
  print "rule compile\n  command = c++ -fPIC -c $in -o $out"
  print "rule alink\n  command = rm -f $out && ar qcs $out $in"
  print "rule solink\n  command = c++ -fuse-ld=bfd -shared -Wl,-soname,$name -Wl,-rpath,\\$$ORIGIN -o $out $in"
  print "rule link\n  command = c++ -fuse-ld=bfd -Wl,-rpath,\\$$ORIGIN/../lib -o $out $in"
  for (l = 0; l < libraries; l++) {
    source = "src/part" l ".cc"
    for (f = 0; f < 200; f++) {
      if (l) print declare(int(l / 2), f) > source
      body = l ? "part" int(l / 2) "::step" f "(n)" : "*new int(n)"
      print "namespace part" l " { int step" f "(int n) { return " body "; } }" > source
    }
    close(source)
    object = "obj/part" l ".o"
    objects = objects " " object
    print "build " object ": compile " source
    if (l % 4 == 3) { print "build " file(l) ": alink " object; continue }
    if (l) add_with_dependencies(int(l / 2))
    print "build " file(l) ": solink " object used_files() "\n  name = libpart" l ".so"
  }
  for (p = 0; p < programs; p++) {
    source = "src/program" p ".cc"
    calls = "0"
    for (k = 0; k < 10; k++) {
      l = (p * 7 + k * k * 13 + k) % libraries
      add_with_dependencies(l)
      for (f = p % 10; f < 200; f += 10) {
        print declare(l, f) > source
        calls = calls " + part" l "::step" f "(0)"
      }
    }
    print "int main() { return " calls "; }" > source
    close(source)
    object = "obj/program" p ".o"
    objects = objects " " object
    print "build " object ": compile " source
    print "build bin/program" p ": link " object used_files()
  }
  print "build objects: phony" objects
}' > build.ninja
ninja --quiet objects
