#!/usr/bin/env bash
# Runs `torusdrive report` with full-size keys, and sets its device time beside the paper's Tables 11 and 13.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

"$top/build/bin/torusdrive" report --device emu --params paper --samples 3 --runs "$scratch" --json >"$scratch/report"
python3 - "$scratch/report" <<'PYTHON'
import json, sys

report = json.load(open(sys.argv[1]))
for table, figure, paper, tolerance in [
    ("table-11", "Bootstrap", 249.96e-3, 0.02),
    ("table-11", "HomAdd", 124e-6, 0.02),
    ("table-11", "HomSub", 124e-6, 0.02),
    ("table-11", "HomIntMult", 90e-6, 0.02),
    ("table-13", "Computing time", 500.39e-3, 0.02),
    ("table-13", "NVMe overhead", 1.89e-3, 0.25),
]:
    (ours,) = [row["ours"] for row in report["tables"][table]["rows"] if row["figure"] == figure]
    print(f"{figure}: {ours * 1e3:.4f} ms of device time, {ours / paper - 1:+.2%} from the paper")
    assert abs(ours / paper - 1) <= tolerance
for name, samples in report["samples"].items():
    assert len({sample["command_cycles"] for sample in samples}) == 1, f"the device time of {name} varies"
    assert not any(sample["extrapolated_cycles"] for sample in samples), f"{name} counts as beyond the paper"
PYTHON
