#!/usr/bin/env bash
# Unpacks the tree that `torusdrive vm` needs, and prints its folder: QEMU and virtiofsd, which run
# from it on the host, and Linux with its tools. The same tree is the guest's root file system.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

build() {
  local tree=$prefix/tree modules applet
  # vfio-user-pci needs QEMU 10.1, which only the backports have.
  unpack_packages "$tree" {qemu-system-x86,qemu-system-common,qemu-system-data,seabios}/trixie-backports \
    virtiofsd linux-image-cloud-amd64 busybox-static nvme-cli fio e2fsprogs libstdc++6
  mv "$tree"/boot/vmlinuz-* "$tree/vmlinuz"
  modules=$(echo "$tree"/usr/lib/modules/*)

  mv "$modules"/kernel/{net/core/failover,drivers/net/{net_failover,virtio_net}}.ko* "$modules/kernel/drivers/virtio"
  # Nothing below is used by QEMU or the guest; together it is more than half of the tree.
  rm -rf "${tree:?}"/{boot,var} "$tree"/usr/lib/{systemd,udev,dracut,x86_64-linux-gnu/{gconv,perl*,systemd}} \
    "$tree"/usr/share/{man,locale,info,bash-completion,zsh,lintian,perl*,initramfs-tools} \
    "$tree"/usr/bin/qemu-system-{i386,x86_64-microvm} "$modules"/kernel/{net,sound} \
    "$modules"/kernel/drivers/{net,infiniband,scsi,gpu,target}
  find "$tree/usr/share/doc" -type f ! -name copyright -delete
  find "$tree" -type f -perm /6000 -exec chmod ug-s {} +

  for applet in $("$tree/usr/bin/busybox" --list); do
    [ -e "$tree/usr/bin/$applet" ] || [ -e "$tree/usr/sbin/$applet" ] || ln -sf busybox "$tree/usr/bin/$applet"
  done
  "$tree/usr/bin/busybox" depmod -b "$tree" "$(basename "$modules")"
  mkdir -p "$tree"/{dev,proc,sys,run,tmp,root,mnt,var}
  echo 'root:x:0:0:root:/root:/bin/sh' >"$tree/etc/passwd"
  echo 'root:x:0:' >"$tree/etc/group"
}

provide runtime
