#!/usr/bin/env bash
# Lints the RTL with Verilator, and checks that Yosys elaborates it. Any warning fails.
set -euo pipefail
cd "$(dirname "$0")"

# Packages come first, and those of arith and common before the ones that use them.
library=(arith common ntt cmux fhew hepu poseidon unit)
mapfile -t sources < <(
  for folder in "${library[@]}"; do find "$folder" -name '*_pkg.sv' | sort; done
  find "${library[@]}" ../examples -name '*.sv' ! -name '*_pkg.sv' | sort
)

# lint TOP NAME=VALUE...
lint() {
  local top=$1
  shift
  verilator --lint-only -Wall --assert lint.vlt --top-module "$top" "${@/#/-G}" "${sources[@]}" tests/*.sv
}

# Likewise, with Yosys too. Its last two lines keep dividers and latches out, and each memory to one write port and,
# but for tables of 32 words, one read port.
elaborate() {
  lint "$@"
  local top=$1 setting settings=
  shift
  for setting; do settings+=" -set ${setting/=/ }"; done
  # Yosys 0.23 takes a cast in a port's expression to be as wide as its operand, and then drops the zeros again.
  yosys -q -w 'Resizing cell port' -e '.*' -s /dev/stdin <<EOF
read_verilog -sv -defer ${sources[*]}
${settings:+chparam $settings $top}
hierarchy -check -top $top
proc
opt_clean
check -assert
memory_collect
select -assert-none t:\$mod t:\$div t:\$pow t:\$dlatch
select -assert-none r:RD_PORTS>1 r:SIZE>32 %i r:WR_PORTS>1
EOF
}

lint arith_harness
lint faulty_core
lint ntt_core
lint ntt_core Butterflies=4 StreamWords=1 MaxLogN=15
lint ntt_core Butterflies=128 StreamWords=32 MaxLogN=9
elaborate cmux_core Butterflies=4 Lanes=2 MaxLogN=9
lint cmux_core Butterflies=8 Lanes=4 TorusBits=32
elaborate unit_core Pes=2
lint unit_core Pes=4 Unrolling=1 Width=32 MaxLogN=4
elaborate fhew_core Pes=4
lint fhew_core Pes=2 Width=64 DigitBits=16 MaxLogN=3
elaborate poseidon_core Lanes=8 LowBandwidth=1
lint poseidon_core Lanes=16 Degree=2 Width=40
lint poseidon_core Lanes=16 Degree=4 MaxLogN=5
elaborate hepu_core MaxLogN=6
lint hepu_core MaxLogN=4 Slots=1
elaborate iterative_ntt
# Only Yosys's other front end, which `core synth` uses, reads the streaming core and the card.
sources+=(stream/stream_pkg.sv)
lint_with_folders() { verilator --lint-only -Wall --assert lint.vlt "${sources[@]}" -y stream --top-module "$@"; }
lint_with_folders stream_core stream/stream_core.sv -GLogN=9 -GWidth=64 -GBatch=1
lint_with_folders stream_core stream/stream_core.sv -GLogN=14 -GWidth=4 -GBatch=16 -GRadix=2 -GMaxLevels=1
card=(sim_card card/card_pkg.sv -y card card/sim/*.sv "$(../tools/setup/vexriscv.sh)/VexRiscv.v")
lint_with_folders "${card[@]}"
lint_with_folders "${card[@]}" -GMaxLogN=9 -GWidth=32 -GBatch=3 -GRadix=8

shells/lint.sh
