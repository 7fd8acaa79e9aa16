#!/usr/bin/env bash
# Usage: embed.sh TOP FILE...
# Prints the C++ source of library.h's function, for these files under the folder TOP.
set -euo pipefail

top=$1
shift
echo '#include "rtl/sim/library.h"'
echo 'const std::map<std::string_view, std::string_view>& torusdrive::rtl::Library() {'
echo '  static const std::map<std::string_view, std::string_view> files{'
for file; do
  printf '{"%s", R"embedded(' "$(realpath --relative-to="$top" "$file")"
  cat "$file"
  echo ')embedded"},'
done
echo '  };'
echo '  return files;'
echo '}'
