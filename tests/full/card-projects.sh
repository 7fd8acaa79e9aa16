#!/usr/bin/env bash
# Exports both projects of the boards `card` and `stream`. slang elaborates each against stubs of the vendors' blocks,
# and plain Tcl runs their scripts against stubs of Vivado's commands. No vendor's tool runs.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

helpers=$top/tests/full/card-projects stubs=$top/rtl/shells/stubs
python=$("$top/tools/setup/card-checkers.sh")/bin/python
log=$scratch/log
install -D <(echo '#!/usr/bin/env tclsh' && cat "$helpers/vivado.tcl") "$scratch/bin/vivado"
export PATH=$scratch/bin:$PATH

succeeds() { "$@" >"$log" 2>&1 || fail "$*: $(tail -n 60 "$log")"; }
# fails_with CAUSE COMMAND...
fails_with() {
  ! "${@:2}" >"$log" 2>&1 || fail "${*:2} did not notice that $1"
  grep -qF "$1" "$log" || fail "${*:2} did not say '$1': $(tail -n 30 "$log")"
}

# card_processor leaves out the outputs of VexRiscv that it does not use.
elaborate() {
  "$python" "$helpers/elaborate.py" --top "$1" -f sources.f -I rtl -I "$stubs" "$stubs/vendor_blocks.sv" \
    --suppress-warnings rtl/card_processor.sv "${@:2}"
}

# plant TOP SED_SCRIPT CAUSE
plant() {
  sed -i.good "$2" "rtl/$1.sv"
  fails_with "$3" elaborate "$1"
  mv "rtl/$1.sv.good" "rtl/$1.sv"
}

# check TARGET TOP BUILD_COMMAND...
check() {
  # The scripts must take the folder's name as text.
  local folder="$scratch/$1 [exit 1] \$x"
  local board
  for board in stream card; do
    succeeds "$top/build/bin/torusdrive" card export --board $board --target "$1" -o "$folder $board"
    cd "$folder $board"
    succeeds elaborate "$2"
    succeeds elaborate "$2" -DSYNTHESIS
  done
  plant "$2" 's/\.APB_1_PSEL /.APB_1_SEL /' "'APB_1_SEL' does not exist"
  plant "$2" "s/(22'b0)/(apb_rst_n)/" port-width-expand
  plant "$2" '/\.APB_1_PSEL /d' unconnected-port
  echo "ok: slang elaborates $2 for both boards, and finds a wrong port, a wrong width and a missing input"

  succeeds "${@:3}"
  [ "$(grep -c '^read_verilog' "$log")" = "$(wc -l <sources.f)" ] || fail "$1's script does not read every source"
  [ "$(grep -c '^report_.*/reports/card_b' "$log")" = 3 ] || fail "$1's script does not write three reports"
  MISS_TIMING=1 fails_with 'missed timing' "${@:3}"
  ! grep -q '^write_bitstream' "$log" || fail "$1's script writes a bitstream that missed timing"
  echo "ok: $1's scripts run in plain Tcl"
}

check u55c u55c_top vivado -mode batch -source build.tcl

# As much of AWS's HDK as build.sh uses: it runs our synthesis script with these variables, and leaves a checkpoint.
export HDK_SHELL_DIR=$scratch/hdk
mkdir -p "$HDK_SHELL_DIR"/{build/scripts,cl_hbm}
cd "$HDK_SHELL_DIR/build/scripts"
touch synth_cl_{header,footer}.tcl build_level_1_cl.tcl ../../cl_hbm/cl_hbm.xci
cat >build_all.tcl <<'END'
foreach name {HDK_SHELL_DIR HDK_SHELL_DESIGN_DIR HDK_IP_SRC_DIR} {set $name $env(HDK_SHELL_DIR)}
set CL_DIR $env(CL_DIR)
set DEVICE_TYPE chip
source encrypt.tcl
source synth_cl_torusdrive.tcl
source [file join $CL_DIR build constraints small_shell_cl_pnr_user.xdc]
file mkdir ../checkpoints
close [open ../checkpoints/cl_torusdrive.$argv.post_route.dcp w]
END
cat >aws_build_dcp_from_cl.py <<'END'
import subprocess, sys
subprocess.run(["vivado", "-source", "build_all.tcl", "-tclargs", sys.argv[-1]])
END
check f2 cl_torusdrive bash build.sh
