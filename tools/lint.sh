#!/usr/bin/env bash
# Runs every linter on all code, tests too. Any warning fails.
set -euo pipefail
cd "$(dirname "$0")/.."

# The project's files of these patterns. It works without git, as in an unpacked archive.
sources() {
  local pattern
  for pattern; do
    find . \( -path ./build -o -path ./target -o -name .git \) -prune -o -type f -name "$pattern" -printf '%P\0'
  done
}

tools/setup/packages.sh lint
echo "lint: shell"
sources '*.sh' | xargs -0 shellcheck -x .ci/run qemu-dev/guest/init
echo "lint: formatting"
tools/cargo.sh fmt --all --check
sources '*.cc' '*.c' '*.h' | xargs -0 clang-format --dry-run -Werror
echo "lint: RTL"
rtl/lint.sh
echo "lint: clippy"
tools/cargo.sh clippy --release --locked --workspace --all-targets -- -D warnings

echo "lint: clang-tidy"
tools/configure.sh
# It needs the headers that Verilator and Meson generate.
meson compile -C build/meson
meson compile -C build/meson rtl-benches
sources '*.cc' | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p build/meson 2>&1 |
  sed '/^[0-9]* warnings\? generated\.$/d'
spdk=$(tools/setup/spdk.sh)
read -ra spdk_flags <<<"$(PKG_CONFIG_PATH=$spdk/lib/pkgconfig pkg-config --cflags spdk_blob)"
sources '*.c' | xargs -0 -I{} clang-tidy --quiet {} -- "${spdk_flags[@]}"
