#!/usr/bin/env bash
# Lints the RTL with Verilator, and checks that Yosys elaborates it. Any warning fails.
set -euo pipefail
cd "$(dirname "$0")"

# Prints the SystemVerilog files of the given folders, packages first.
sources() {
  find "$@" -name '*_pkg.sv' | sort
  find "$@" -name '*.sv' ! -name '*_pkg.sv' | sort
}

mapfile -t arith < <(sources arith)
mapfile -t ntt < <(sources arith ntt)

lint() { verilator --lint-only -Wall --top-module "$@"; }

lint arith_harness "${arith[@]}" tests/arith_harness.sv
lint ntt_core "${ntt[@]}"
lint ntt_core -GButterflies=4 -GStreamWords=1 -GMaxLogN=15 "${ntt[@]}"
lint ntt_core -GButterflies=128 -GStreamWords=32 -GMaxLogN=9 "${ntt[@]}"

# The last two lines keep dividers and latches out, and each memory to one read port and one write port.
yosys -q -e '.*' -s /dev/stdin <<EOF
read_verilog -sv -defer ${ntt[*]}
hierarchy -check -top ntt_core
proc
opt_clean
check -assert
memory_collect
select -assert-none t:\$mod t:\$div t:\$pow t:\$dlatch
select -assert-none r:RD_PORTS>1 r:WR_PORTS>1
EOF
