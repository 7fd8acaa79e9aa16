# shellcheck shell=bash
# Shared by the long checks: a scratch folder that is removed at the end.

set -euo pipefail

# shellcheck disable=SC2034 # the checks use it
top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d "${TMPDIR:-/var/tmp}/torusdrive-check.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# Arguments for torusdrive that need all of SPDK's parts to be in an installation.
# shellcheck disable=SC2034 # the checks use it
spdk_demo=(vm --driver spdk -- sh -ec
  '{ spdk_nvme_identify; spdk_nvme_perf -q 1 -o 4096 -w read -t 1; } >/dev/null; torusdrive demo --params small --json')

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Runs a command that prints demo's JSON for 3 · -2, and checks the result.
expect_product() {
  local what=$1 json
  shift
  json=$("$@" </dev/null) || fail "$what"
  python3 -c 'import json, sys; sys.exit(abs(json.loads(sys.argv[1])["result"] + 6) > 1)' "$json" ||
    fail "$what gave $json"
  echo "ok: $what: $json"
}
