#!/bin/sh
# Runs the QEMU of the built product's runtime, as if it were installed.
tree=$(dirname "$(readlink -f "$0")")/../../../build/lib/torusdrive/runtime
libraries=$tree/usr/lib/x86_64-linux-gnu
QEMU_MODULE_DIR=$libraries/qemu exec "$libraries/ld-linux-x86-64.so.2" --inhibit-cache --library-path "$libraries" \
  "$tree/usr/bin/qemu-system-x86_64" -L "$tree/usr/share/qemu" -L "$tree/usr/share/seabios" "$@"
