#!/usr/bin/env bash
# Makes the raw image $1, which a BIOS boots: SYSLINUX on FAT, and the runtime's Linux with busybox and nvme-cli.
# The second half of its 64 MiB is free for tests to write to.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
tree=$(readlink -f "$here/../../../build/lib/torusdrive/runtime")
libraries=$tree/usr/lib/x86_64-linux-gnu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

root=$work/root
mkdir -p "$root"/{dev,proc,sys,tmp,usr/bin,usr/lib,lib64}
ln -s usr/bin "$root/bin"
ln -s busybox "$root/usr/bin/sh"
install "$here/init.sh" "$root/init"
cp "$tree"/usr/{bin/busybox,sbin/nvme} "$root/usr/bin"
cp "$libraries/ld-linux-x86-64.so.2" "$root/lib64"
# These two are for torusdrive, which comes by virtiofs.
cp "$libraries"/{libm.so.6,libgcc_s.so.1} "$root/usr/lib"
"$libraries/ld-linux-x86-64.so.2" --inhibit-cache --library-path "$libraries" --list "$tree/usr/sbin/nvme" |
  sed -n 's/.* => \(.*\) (0x.*/\1/p' | xargs -d '\n' cp -t "$root/usr/lib"
xz -dc "$tree"/usr/lib/modules/*/kernel/drivers/block/virtio_blk.ko.xz >"$root/virtio_blk.ko"
(cd "$root" && find . | "$tree/usr/bin/busybox" cpio -o -H newc -R 0:0) 2>/dev/null | zstd -q -1 >"$work/initrd"

cat >"$work/syslinux.cfg" <<'CONFIG'
DEFAULT linux
LABEL linux
  LINUX vmlinuz
  APPEND initrd=initrd console=ttyS0 loglevel=1 nvme_core.multipath=N no_timer_check
CONFIG
mformat -C -T 65536 -h 16 -s 32 -i "$work/disk" ::
mcopy -i "$work/disk" "$tree/vmlinuz" "$work"/{initrd,syslinux.cfg} ::
syslinux --install "$work/disk"
truncate -s 64M "$work/disk"
mv "$work/disk" "$1"
