#!/bin/sh
# shellcheck shell=dash
# The first process of the tests' own guest. It runs each line from the serial console, and prints its status.
set -e
trap 'echo @@ init failed' EXIT
/bin/busybox --install -s /usr/bin
mount -t devtmpfs devtmpfs /dev
mount -t proc proc /proc
mount -t sysfs sysfs /sys
insmod /virtio_blk.ko
stty -echo -onlcr
until [ -e /dev/vda ] && [ -e /dev/nvme0n1 ]; do usleep 50000; done
set +e
printf '\n@@ booted\n'
while read -r line; do
  eval "$line" </dev/null
  printf '\n@@ %s\n' $?
done
