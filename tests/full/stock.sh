#!/usr/bin/env bash
# At tfhe-rs's default parameters: a bootstrap against its oracle at every fidelity and SIMD level, and then each
# operation on each type, from unmodified tfhe-rs's files and back, and then whole tfhe-rs programs. It needs `make` first.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

cd "$top"
run() {
  TMPDIR=$scratch TORUSDRIVE_PARAMS=tfhe-rs \
    tools/cargo.sh test --release --locked --workspace --test drive -- "$1" --test-threads=1 --nocapture
}
run exact::a_64_bit_bootstrap || fail "a 64-bit bootstrap differs from its oracle at full size"
run stock::arithmetic:: || fail "tfhe-rs's own files give a wrong result at full size"
TORUSDRIVE_PARAMS=tfhe-rs tools/cargo.sh test --release --locked --workspace --test counts -- unchanged_programs --nocapture ||
  fail "a tfhe-rs program goes wrong on the drive at full size"
