#!/usr/bin/env bash
# Puts, reopens, lists, finds, reads and deletes 10,000 blobs and then 100,000, in both layouts, and prints how
# time and memory grow. It fails if the commands or the memory grow faster than the blobs. It needs `make` first.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

cd "$top"
# A process for each, so that neither inherits the other's memory.
for layout in 0 1; do
  TMPDIR=$scratch TORUSDRIVE_BLOBS=${TORUSDRIVE_BLOBS:-100000} \
    tools/cargo.sh test --release --locked --workspace --test scale -- --nocapture "layout_$layout" ||
    fail "in layout $layout, the cost of a blob grows with their number"
done
