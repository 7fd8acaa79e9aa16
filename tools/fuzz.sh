#!/usr/bin/env bash
# Builds the fuzz targets and runs them, two at a time. docs/internals/testing.md explains them.
#   fuzz.sh SECONDS [TARGET...]    searches, going on from the corpus of earlier searches
#   fuzz.sh quick [TARGET...]      a fixed number of runs, from the seeds and with a fixed random seed
#   fuzz.sh replay TARGET FILE     runs one input
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
work=$top/build/fuzz

# With the runs of a quick check.
declare -A cpp_targets=([nvme]=10000 [tcp]=10000 [descriptors]=2000 [programs]=1000 [rings]=2000 [startup]=20000)
declare -A rust_targets=([files]=20000 [wire]=200000 [assembly]=3000 [formula]=20000 [table]=5000 [ring-files]=5000
  [query]=3000)
all=("${!cpp_targets[@]}" "${!rust_targets[@]}")

usage() {
  echo "fuzz: $1" >&2
  sed -n 's/^#   /usage: tools\//p' "$top/tools/fuzz.sh" >&2
  echo "targets: ${all[*]}" >&2
  exit 2
}

build() {
  local target ninja_targets=() rust_built=
  tools/configure.sh sanitized
  mkdir -p "$work"/{bin,crashes,logs}
  for target; do
    if [ -n "${cpp_targets[$target]:-}" ]; then
      ninja_targets+=("fuzz/fuzz-$target")
      ln -sf "../../sanitized/fuzz/fuzz-$target" "$work/bin/$target"
      continue
    fi
    if [ -z "$rust_built" ]; then
      RUSTC_WORKSPACE_WRAPPER=$top/fuzz/rust/instrument.sh \
        tools/cargo.sh build --release --locked --workspace --example fuzz-targets
      # ASan's allocator lets libFuzzer see an outsized allocation that is never touched.
      clang++ -fsanitize=fuzzer,address -no-pie -Wl,--gc-sections -o "$work/bin/rust" \
        "${CARGO_TARGET_DIR:-target}/release/examples/libfuzz_targets.a"
      rust_built=yes
    fi
    ln -f "$work/bin/rust" "$work/bin/$target"
  done
  [ ${#ninja_targets[@]} = 0 ] || ninja -C build/sanitized "${ninja_targets[@]}"
}

# Prints one line, or on a failure the report as well.
search() {
  local target=$1 runs=$2 seeds=$TMPDIR/$1 log=$work/logs/$1.log options
  mkdir -p "$seeds" "$work/corpus/$target"
  if [ "$mode" = quick ]; then
    options=(-seed=1 -reload=0 "-runs=$runs")
  else
    options=("-max_total_time=$mode" "$work/corpus/$target")
  fi
  if ! {
    TORUSDRIVE_FUZZ_SEEDS=$seeds "$work/bin/$target" &&
      "$work/bin/$target" -max_len=4096 -timeout=120 -print_final_stats=1 \
        "-artifact_prefix=$work/crashes/$target-" "${options[@]}" "$seeds"
  } >"$log" 2>&1; then
    grep -vE '^#[0-9]+\s|NEW_FUNC' "$log" | tail -n 100
    echo "FAILED: $target; the log is $log"
    return 1
  fi
  awk -v target="$target" '
    /^INFO: Loaded .* PC tables/ { edges = substr($6, 2) }
    $2 == "INITED" { seeded = $4 }
    $2 == "DONE" { reached = $4 }
    /^Done [0-9]+ runs/ { runs = $2; seconds = $5 }
    END {
      if (!reached) { print "FAILED: " target " measured no coverage"; exit 1 }
      printf "ok: %s: %d runs in %d s reached %d of %d edges (the seeds: %d)\n",
        target, runs, seconds, reached, edges, seeded
    }' "$log"
}

mode=${1:-}
[[ $mode =~ ^(quick|replay|[1-9][0-9]{0,8})$ ]] || usage "'$mode' is not a number of seconds"
shift
targets=("${@:-${all[@]}}")
if [ "$mode" = replay ]; then
  if [ $# != 2 ] || [ ! -f "$2" ]; then usage "a replay needs one target and one file"; fi
  targets=("$1") input=$(realpath "$2")
fi
for target in "${targets[@]}"; do
  [ -n "${cpp_targets[$target]:-}${rust_targets[$target]:-}" ] || usage "there is no target '$target'"
done

cd "$top"
build "${targets[@]}"
# The target `rings` shares a simulator with the RTL's tests.
export LSAN_OPTIONS="suppressions='$top/tools/leaks.supp':print_suppressions=0"
export UBSAN_OPTIONS=print_stacktrace=1 XDG_CACHE_HOME=$top/build/cache
[ "$mode" != replay ] || exec "$work/bin/${targets[0]}" "$input"

# Saving a file syncs it, which on a disk would take most of the time.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch work mode
export -f search
for target in "${targets[@]}"; do
  echo "$target ${cpp_targets[$target]:-${rust_targets[$target]:-}}"
done | xargs -L 1 -P 2 bash -c 'search "$@"' search || exit 1
