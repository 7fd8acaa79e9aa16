#!/usr/bin/env bash
# At tfhe-rs's default parameters: tfhe-rs's lists in both directions, and a query over 1,000 rows among three parties.
# Then it compares 20 times as many random queries with SQLite, at small parameters. It needs `make` first.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

cd "$top"
run() {
  TMPDIR=$scratch tools/cargo.sh test --release --locked --workspace --test "$1" -- "$2" --test-threads=1 --nocapture
}
TORUSDRIVE_PARAMS=tfhe-rs run drive stock::lists::the_drive || fail "tfhe-rs and the drive disagree on a list at full size"
TORUSDRIVE_PARAMS=tfhe-rs run cli tables::the_owner || fail "a query among three parties is wrong at full size"
TORUSDRIVE_SEEDS=20 run drive queries::seeded || fail "a random query differs from SQLite's answer"
