#!/usr/bin/env bash
# Runs the named long checks, or all: `test`, `test-paper`, and each script in tests/full without its ".sh".
# It goes on after a failure, and lists the results at the end.
set -euo pipefail
cd "$(dirname "$0")/.."

all=(test test-paper)
for script in tests/full/*.sh; do
  [ "$script" = tests/full/common.sh ] || all+=("$(basename "$script" .sh)")
done
checks=("${@:-${all[@]}}")
for check in "${checks[@]}"; do
  printf '%s\n' "${all[@]}" | grep -qxF -- "$check" && continue
  echo "there is no check '$check'; the checks are: ${all[*]}" >&2
  exit 2
done

trap 'exit 130' INT
results=() status=0
for check in "${checks[@]}"; do
  echo "=== $check"
  case $check in
    test | test-paper) command=(make "$check") ;;
    *) command=("tests/full/$check.sh") ;;
  esac
  start=$SECONDS result=ok
  "${command[@]}" || result=FAILED status=1
  results+=("$result: $check ($((SECONDS - start)) s)")
done
echo "=== results"
printf '%s\n' "${results[@]}"
exit $status
