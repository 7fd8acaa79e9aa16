#!/usr/bin/env bash
# Configures Meson's build folder, once for each libvfio-user that set-up provides.
set -euo pipefail
cd "$(dirname "$0")/.."

vfio_user=$(tools/setup/libvfio-user.sh)
if ! grep -qsF "$vfio_user" build/meson/build.ninja; then
  rm -rf build/meson
  meson setup build/meson --pkg-config-path "$vfio_user/lib/pkgconfig"
fi
