#!/usr/bin/env bash
# Plants a fault in a copy of the RTL, and then of the native kernel. Each time lockstep must fail, and the
# fidelity that does not use the faulty part must still be right.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

cd "$top"
cp -R meson.build Cargo.toml rtl systemc qemu-dev tools "$scratch"
cd "$scratch"
tools/configure.sh >/dev/null
export TORUSDRIVE_EMU=$scratch/build/meson/qemu-dev/torusdrive-emu TORUSDRIVE_KEY_CACHE=$scratch/keys
demo=("$top/build/bin/torusdrive" demo --device emu --params small --json)

check() {
  local folder=$1 sound_fidelity=$2
  shift 2
  sed -i -f "$folder/fault.sed" "$@"
  ! diff -rq "$top/$folder" "$folder" >/dev/null || fail "$folder/fault.sed no longer changes anything"
  ninja -C build/meson qemu-dev/torusdrive-emu >log || fail "the faulty $folder does not build: $(tail log)"
  ! "${demo[@]}" --fidelity lockstep 2>log || fail "lockstep missed the fault in $folder"
  grep 'refused.*lockstep mismatch' log || fail "another error: $(cat log)"
  expect_product "$sound_fidelity with a fault in $folder" "${demo[@]}" --fidelity "$sound_fidelity"
  cp -R "$top/$folder/." "$folder"
}

check rtl native rtl/*/*.sv
check systemc/kernels rtl systemc/kernels/*.{cc,h}
