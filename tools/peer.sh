#!/usr/bin/env bash
# Builds the speed table's peer for this CPU alone, and prints its path. It takes five to ten minutes, and is never installed.
set -euo pipefail
cd "$(dirname "$0")/.."

RUSTFLAGS='-C target-cpu=native' tools/cargo.sh build --locked --profile peer --target-dir build/peer --package torusdrive-peer
echo "$PWD/build/peer/peer/torusdrive-peer"
