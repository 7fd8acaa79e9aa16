#!/usr/bin/env bash
# Runs cargo, from a toolchain that is new enough.
set -euo pipefail

toolchain=$("$(dirname "$0")/setup/rust.sh")
PATH=$toolchain:$PATH exec cargo "$@"
