#!/usr/bin/env bash
# Sets up, builds, and lays out build/bin and build/lib as an installation is laid out.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup/packages.sh
runtime=$(tools/setup/runtime.sh)
tools/configure.sh
ninja -C build/meson qemu-dev/torusdrive-emu

# Building the benchmark too selects the same features as the tests do, so that tfhe compiles only once.
tools/cargo.sh build --release --locked --workspace --bin torusdrive --bench torusdrive-bench \
  --message-format=json-render-diagnostics >build/cargo.json
built() { sed -n 's|.*"executable":"\([^"]*/'"$1"'\)".*|\1|p' build/cargo.json; }

mkdir -p build/bin build/lib/torusdrive
install -C build/meson/qemu-dev/torusdrive-emu build/bin/torusdrive-emu
install -C "$(built torusdrive)" build/bin/torusdrive
install -C "$(built 'torusdrive_bench-[0-9a-f]*')" build/bin/torusdrive-bench
ln -sfn "$runtime/tree" build/lib/torusdrive/runtime
