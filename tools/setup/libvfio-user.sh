#!/usr/bin/env bash
# Builds libvfio-user, static, from the copy in Debian's qemu source package. Prints its prefix.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

build() {
  unpack_source qemu/trixie-backports '*/subprojects/libvfio-user/*' 3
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
