#!/usr/bin/env bash
# In the guest, runs the demo, the benchmarks and selftest through Linux's NVMe driver and through SPDK's, with each
# descriptor layout, and then SPDK's own tools. PARAMS picks the parameters of the demo with layout 1, and
# BENCH_PARAMS those of the rest.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

params=${PARAMS:-paper} bench_params=${BENCH_PARAMS:-small}
export TORUSDRIVE_RUNS=$scratch/runs

# shellcheck disable=SC2016 # the guest expands it
guest='
  torusdrive demo 3 -2 --params "$1" --json >demo.json
  torusdrive bench --params "$2" --seconds 0.2 --name "$3-$4"
  torusdrive selftest
  torusdrive info --json >info.json
  basename "$(readlink /torusdrive/function/driver)" >bound
  if [ "$3" = spdk ]; then
    spdk_nvme_identify >tools 2>&1
    for load in "-q 32 -o 4096 -w randrw" "-q 128 -o 65536 -w randrw" "-q 4 -o 4194304 -w rw"; do
      spdk_nvme_perf $load -M 50 -t 2 >>tools 2>&1
    done
  fi'

# Prints a value from `torusdrive info`.
info() { python3 -c 'import json, sys; print(json.load(open("info.json"))[sys.argv[1]])' "$1"; }

# Expects $2 lines in the file $3 that match $1, and prints them.
expect_lines() {
  [ "$(grep -cE "$1" "$3")" = "$2" ] || fail "$what: not $2 lines like $1 in: $(<"$3")"
  grep -E "$1" "$3"
}

for driver in linux spdk; do
  for layout in 0 1; do
    what="$driver, layout $layout"
    options=(--driver "$driver") device=/dev/nvme bound=nvme demo_params=$bench_params
    [ "$driver" = linux ] || device=spdk:pcie: bound=uio_pci_generic
    [ "$layout" = 0 ] || options+=(--metadata) demo_params=$params
    mkdir "$scratch/$driver-$layout"
    cd "$scratch/$driver-$layout"
    "$top/build/bin/torusdrive" vm --fidelity lockstep "${options[@]}" -- \
      sh -ec "$guest" sh "$demo_params" "$bench_params" "$driver" "$layout" </dev/null >log 2>&1 ||
      fail "$what: $(tail -n 30 log tools 2>/dev/null)"

    expect_product "$what" cat demo.json
    [[ $(info device) == "$device"* && $(<bound) == "$bound" && $(info layout) == "$layout" ]] ||
      fail "$what ran under $(<bound) as $(<info.json)"
    # Each benchmark decrypts and checks its own result.
    expect_equal_device_time "$top/build/bin/torusdrive" "linux-$layout" "$driver-$layout" 8
    if [ "$driver" = spdk ]; then
      ! grep -Ei '\*(error|warning|notice)\*|failed|with error|errors occurred' tools ||
        fail "$what: SPDK's tools complain"
      expect_lines '^Total +: +[1-9]' 3 tools
    fi
  done
done
echo "ok: both drivers, with both layouts"
