#!/usr/bin/env bash
# Plants a fault in a copy of the RTL, and then of the native kernels. On both tori and on rings lockstep must fail, and the
# fidelity that does not use the faulty part must still be right.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

cd "$top"
cp -R meson.build Cargo.toml rtl systemc qemu-dev tools "$scratch"
cd "$scratch"
tools/configure.sh >/dev/null
export TORUSDRIVE_EMU=$scratch/build/meson/qemu-dev/torusdrive-emu TORUSDRIVE_KEY_CACHE=$scratch/keys

product_on_32_bits() { "$top/build/bin/torusdrive" demo --device emu --params small --json "$@"; }
product_on_64_bits() {
  "$top/build/bin/torusdrive" eval 'x*y' x=3 y=-2 --device emu --params tfhe-rs-small --json "$@"
}
equal_strings() { "$top/build/bin/torusdrive" ring compare a a --ring 512 --device emu --json "$@"; }

check() {
  local folder=$1 sound_fidelity=$2 product
  shift 2
  sed -i -f "$folder/fault.sed" "$@"
  ! diff -rq "$top/$folder" "$folder" >/dev/null || fail "$folder/fault.sed no longer changes anything"
  ninja -C build/meson qemu-dev/torusdrive-emu >log || fail "the faulty $folder does not build: $(tail log)"
  for product in product_on_{32,64}_bits; do
    ! "$product" --fidelity lockstep 2>log || fail "$product: lockstep missed the fault in $folder"
    grep 'refused.*lockstep mismatch' log || fail "$product: another error: $(cat log)"
    expect_product "$product: $sound_fidelity with a fault in $folder" "$product" --fidelity "$sound_fidelity"
  done
  ! equal_strings --fidelity lockstep 2>log || fail "rings: lockstep missed the fault in $folder"
  grep 'refused.*lockstep mismatch' log || fail "rings: another error: $(cat log)"
  equal_strings --fidelity "$sound_fidelity" | grep -q '"result":true' || fail "rings: $sound_fidelity with a fault in $folder"
  cp -R "$top/$folder/." "$folder"
}

check rtl native rtl/*/*.sv
check systemc/kernels rtl systemc/kernels/*.{cc,h}
