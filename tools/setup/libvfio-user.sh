#!/usr/bin/env bash
# Builds libvfio-user, static, from the copy in Debian's qemu source package. Prints its prefix.
# That package's version moves, so a library is kept only if it has the API of libvfio-user.cc.
# TORUSDRIVE_LIBVFIO_USER names a folder of the library's source to build in its place.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

build() {
  local origin="Debian's current qemu source package"
  if [ -n "${TORUSDRIVE_LIBVFIO_USER:-}" ]; then
    origin=$TORUSDRIVE_LIBVFIO_USER
    [ -e "$origin/include/libvfio-user.h" ] ||
      die "TORUSDRIVE_LIBVFIO_USER must name a folder of libvfio-user's source, but $origin has no" \
        "include/libvfio-user.h"
    cp -r "$origin/." "$work/src"
  else
    download_source qemu/trixie-backports '*/subprojects/libvfio-user/*' 3
  fi
  command -v g++ >/dev/null || die "building libvfio-user needs g++; run tools/setup/packages.sh"
  g++ -std=c++17 -fsyntax-only -isystem "$work/src/include" "$setup_dir/libvfio-user.cc" ||
    die "the libvfio-user in $origin has another API than torusdrive calls; update torusdrive, or set" \
      "TORUSDRIVE_LIBVFIO_USER to the folder subprojects/libvfio-user of QEMU 11.1's source release"
  meson setup "$work/build" "$work/src" --buildtype=release -Ddefault_library=static -Dwerror=false
  ninja -C "$work/build" lib/libvfio-user.a
  mkdir -p "$prefix/lib/pkgconfig" "$prefix/include"
  # Meson leaves a thin archive, which only points into the build folder.
  ar rcs "$prefix/lib/libvfio-user.a" "$work"/build/lib/libvfio-user.a.p/*.o
  cp -r "$work/src/include" "$prefix/include/vfio-user"
  cp "$work/src/LICENSE" "$prefix/LICENSE"
  cat >"$prefix/lib/pkgconfig/libvfio-user.pc" <<PC
Name: libvfio-user
Description: Framework for PCI devices in user space
Version: 0.0.1
Requires: json-c
Cflags: -isystem $prefix/include/vfio-user
Libs: -L$prefix/lib -lvfio-user
PC
}

provide libvfio-user
