#!/usr/bin/env bash
# Runs every command of the README, the guides and the page on queries, and checks the output that they show. Then it builds the site.
# It needs `make` first.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools/cargo.sh build --release --locked --workspace --examples
tests/guides.py README.md docs/guides/*.md docs/reference/queries.md
tools/docs.sh
