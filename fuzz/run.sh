#!/bin/sh
# Fuzzes each family of parsers with cargo-fuzz. Usage: run.sh [SECONDS=60] [FAMILY...]
# The seeds need the tools that .ci/run installs.
set -eu
cd "$(dirname "$0")"
seconds=${1:-60}
[ $# -gt 1 ] && shift || set -- binary script name arguments log project

seed() {
  data=$(cd ../testdata && pwd)
  mkdir -p corpus/binary corpus/script corpus/name corpus/arguments corpus/log corpus/project
  cd corpus/binary
  cp "$data"/as-needed/*.so "$data"/as-needed/main.o .
  core=$data/as-needed/core.cc
  c++ -g -ffunction-sections -c "$core" -o debug.o
  c++ -flto -c "$core" -o gcc-lto.o
  clang++ -flto=thin -c "$core" -o bitcode.o
  clang++ --target=powerpc-linux-gnu -c "$core" -o big-endian.o
  clang++ --target=x86_64-pc-windows-msvc -c "$data/as-needed/gpu.cc" -o coff.obj
  lld-link /dll /noentry /nodefaultlib coff.obj '/export:cast=??$CastKernel@MUGPUContext@phi@@@phi@@YAXAEBUGPUContext@0@PEAM@Z' /export:far=other.far
  rm -f objects.a && ar rc objects.a main.o debug.o
  python3 -m zipfile -c objects.zip main.o libphi_core.so
  cd ..
  ld --verbose | sed '1,/^====/d; /^====/d' > script/default
  echo 'V1 { global: f; extern "C++" { ns::*; }; local: *; };' > script/versions
  printf 'LIBRARY a.dll\nEXPORTS\n f @1 NONAME\n g=other.g DATA\n' > script/def
  echo '/DEFAULTLIB:"a b" /EXPORT:f,DATA /ALTERNATENAME:a=b /FAILIFMISMATCH:k=v' > script/directives
  nm -DP --defined-only "$(c++ -print-file-name=libstdc++.so)" | awk -F'[ @]' 'NR % 20 == 0 { printf "%s", $1 > "name/" NR }'
  llvm-nm -j binary/coff.obj | awk '{ printf "%s", $1 > "name/msvc" NR }'
  echo 'phi::*Kernel<*, phi::GPUContext>' > name/pattern
  echo '--as-needed -( -lz a.o -) --defsym a=b+4 -z defs --wrap=f -T s -shared -def:a -nodefaultlib:x -export:f' > arguments/line
  split -l 8 "$data/logs/forms.txt" log/
  printf 'rule l\n  command = cd . && c++ $in -o $out @$out.rsp\n  rspfile = $out.rsp\n  rspfile_content = $x\nbuild a$ b: l c.o | d || e\n  x = ${y}\ninclude f\ndefault a$ b\n' > project/ninja
  find "$data" -name 'symaudit*.toml' -o -name '*baseline*.json' | while read -r file; do cp "$file" project/; done
}
[ -d corpus ] || (seed)

for family; do
  echo "== $family"
  PARSER=$family cargo fuzz run --sanitizer none parsers "corpus/$family" -- \
    -max_total_time="$seconds" -timeout=10 -rss_limit_mb=4096 -verbosity=0 -print_final_stats=1
done
