#!/usr/bin/env bash
# Usage: stream.sh [times|synthesis|tfhe-rs|paper|product]...
# Checks the boards `stream` and `stream-16k` at the widths that ship.
#   times      The model's device times are within their targets.
#   synthesis  Each card takes under 80% of every resource, and its longest path is at most 1.25 yardsticks.
#   tfhe-rs    On the Verilated card, batches equal tfhe-rs in every word, with and without stalls, and the model is within
#   paper      5% of the card.
#   product    The same card multiplies two u64s, and the model is within 5%.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

times() {
  "$top/build/bin/torusdrive" report --peers --board "$1" --params "$2" --json | python3 -c '
import json, sys
tables = json.load(sys.stdin)["tables"]
for table, target in zip(sys.argv[1::2], map(float, sys.argv[2::2]), strict=True):
    (row,) = (row for row in tables[table]["rows"] if row["compute_cycles"])
    print(table, row["seconds"], "s, and the target is", target)
    assert row["seconds"] <= target' "${@:3}" || fail "the times of $1"
}

synthesis() {
  "$top/build/bin/torusdrive" core synth "$1" --json | python3 -c '
import json, sys
card = json.load(sys.stdin)
print(card)
assert card["share"] < 0.8 and card["path_ns"] <= 1.25 * card["yardstick_ns"]' || fail "the synthesis of $1"
}

# on_card BOARD PARAMETERS ROWS TEST
on_card() { TORUSDRIVE_TEST_BOARD=$1 TORUSDRIVE_PARAMS=$2 TORUSDRIVE_TEST_ROWS=$3 test_drive "card::stream::$4"; }

[ $# != 0 ] || set -- times synthesis tfhe-rs paper product
for check; do
  case $check in
    times)
      times stream tfhe-rs bootstrap 0.00028 add 0.034 compare 0.028 multiply 0.484
      times stream-16k paper paper-bootstrap 0.010
      ;;
    synthesis) synthesis stream && synthesis stream-16k ;;
    tfhe-rs) on_card stream tfhe-rs 42 batches_on_64_bits ;;
    paper) on_card stream-16k paper 4 batches_on_32_bits ;;
    product) on_card stream tfhe-rs 1 the_card_and_its_model ;;
    *) fail "there is no part '$check'" ;;
  esac
done
