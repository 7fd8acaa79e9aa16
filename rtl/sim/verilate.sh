#!/usr/bin/env bash
# Usage: verilate.sh VERILATOR FOLDER CLASS ARGUMENT...
# The names of Verilator's files depend on the design and on its version, and meson must know them in
# advance. So this wraps them in three: CLASS.h, CLASS_fast.cpp and CLASS_slow.cpp (start-up code).
set -euo pipefail

verilator=$1 folder=$2 class=$3
shift 3

rm -rf "${folder:?}/$class.dir"
# Given a whole cycle as one function, g++ takes a minute over it and makes slower code.
"$verilator" --cc -O3 --x-assign fast --output-split-cfuncs 500 \
  --prefix "$class" --Mdir "$folder/$class.dir" "$@"

cd "$folder"
printf '#pragma once\n#pragma GCC system_header\n#include "%s"\n' "$class.dir/$class.h" >"$class.h"
: >"${class}_fast.cpp"
: >"${class}_slow.cpp"
for file in "$class.dir"/*.cpp; do
  case $file in
    *__Slow.cpp | *__Syms.cpp) part=slow ;;
    *) part=fast ;;
  esac
  printf '#include "%s"\n' "$file" >>"${class}_$part.cpp"
done
