#!/usr/bin/env bash
# Unpacks what tests/full/own-vm.sh needs, and prints its folder: libvirt, a QEMU that has vfio-user, and OVMF.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

build() {
  unpack_packages "$prefix/tree" {qemu-system-x86,qemu-system-common,qemu-system-data,seabios}/trixie-backports \
    libvirt-daemon libvirt-daemon-driver-qemu libvirt-clients dash coreutils ovmf
  find "$prefix/tree" -type f -perm /6000 -exec chmod ug-s {} +
}

provide libvirt
