#!/usr/bin/env bash
# Cargo's RUSTC_WORKSPACE_WRAPPER for fuzzing: adds libFuzzer's counters to the crates that parse.
# Cargo keeps what it builds this way apart from its other builds, and does not wrap dependencies.
set -euo pipefail

case ${CARGO_CRATE_NAME:-} in
  torusdrive_assembly | torusdrive_crypto | torusdrive_files | torusdrive_formula | torusdrive_program | \
    torusdrive_compressed | torusdrive_protocol | torusdrive_sql | torusdrive_table | fuzz_targets)
    # The targets' own crate too, since generic and inline functions are compiled there.
    exec "$@" -Cdebug-assertions -Ccodegen-units=1 -Copt-level=1 -Cdebuginfo=line-tables-only \
      -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=3,inline-8bit-counters,pc-table,trace-compares}
    ;;
  *) exec "$@" ;;
esac
