#!/usr/bin/env bash
# Configures Meson's build folder, once for each libvfio-user that set-up provides and each Verilator on PATH.
# With the argument "sanitized" the folder is build/sanitized: clang, ASan, UBSan and the fuzz targets.
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-} in
  '') folder=build/meson options=() ;;
  sanitized)
    tools/setup/packages.sh test
    folder=build/sanitized options=('-Db_sanitize=address,undefined' -Db_lundef=false -Doptimization=1)
    # Meson looks for ccache only when it chooses the compiler itself.
    CXX="$(command -v ccache || true) clang++"
    export CXX
    ;;
  *)
    echo "usage: $0 [sanitized]" >&2
    exit 2
    ;;
esac

vfio_user=$(tools/setup/libvfio-user.sh)
# Files that one Verilator made do not compile with another's headers, and an upgrade need not bring newer dates.
verilator=$(verilator --version)
made_with="$vfio_user, $(command -v verilator), $verilator"
if [ "$(cat $folder/made-with 2>/dev/null)" != "$made_with" ]; then
  rm -rf $folder
  meson setup $folder --pkg-config-path "$vfio_user/lib/pkgconfig" "${options[@]}"
  echo "$made_with" >$folder/made-with
fi
