#!/usr/bin/env bash
# Packs an installation into build/dist. Unpacked anywhere, its bin/torusdrive runs.
set -euo pipefail
cd "$(dirname "$0")/.."

name=$(build/bin/torusdrive --version | tr ' ' -)-$(uname -m)
rm -rf build/dist
tools/install.sh "build/dist/$name" >/dev/null
tar -C build/dist --owner=0 --group=0 --sort=name -czf "build/dist/$name.tar.gz" "$name"
rm -rf "build/dist/$name"
echo "wrote build/dist/$name.tar.gz"
