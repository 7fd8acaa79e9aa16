#!/usr/bin/env bash
# The ring papers' workloads at full size on their own boards, and their tables.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

cd "$top"
make seal
data=$(tools/setup/datasets.sh)

# Runs `torusdrive ring` with the other arguments. $1 is what must hold of its JSON, `it`.
expect() {
  local condition=$1
  shift
  TMPDIR=$scratch build/bin/torusdrive ring "$@" --json >"$scratch/json" || fail "ring $1"
  python3 -c '
import json, sys
it = json.load(open(sys.argv[1]))
print({key: value for key, value in it.items() if not isinstance(value, list)})
sys.exit(not eval(sys.argv[2]))' "$scratch/json" "$condition" || fail "ring $1: not $condition"
  echo "ok: ring $1: $condition"
}

text="Thirty-two bytes of plain ASCII."
expect 'it["result"]' compare "$text" "$text"
expect 'not it["result"]' compare "$text" "${text%.},"
expect 'it["result"] and it["rtl_transforms"] == it["transforms"]' compare a a --fidelity rtl
expect 'it["result"]' compare ab ab --ring 32768
expect 'it["exact"] and len(it["result"]) == 100' matrix
expect 'it["exact"] and it["rtl_transforms"] == it["transforms"]' matrix --rows 1 --fidelity rtl
expect 'abs(it["accuracy"] - it["clear_accuracy"]) <= 1 and it["training_rows"] == 780' logistic "$data/health.csv"
expect 'abs(it["accuracy"] - it["clear_accuracy"]) <= 1 and it["accuracy"] > 85' logistic "$data/votes.csv"
expect 'it["agreeing"] >= 99 and it["accuracy"] > 85' mnist "$data/digits.csv"
build/bin/torusdrive report --rings
