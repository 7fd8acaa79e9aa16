#!/usr/bin/env bash
# Builds SPDK's nvmf_tgt with its RAM disk, for tests of the remote SSD. Prints its prefix.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

build() {
  local driver
  driver=$("$setup_dir/spdk-nvme.sh")
  unpack_source ceph/trixie '*/src/spdk/*' 3
  cd "$work/src" || exit
  mkdir "$work/objects" "$prefix/bin"
  # shellcheck disable=SC2016 # the inner shell expands them
  printf '%s\0' app/nvmf_tgt/*.c lib/nvmf/{ctrlr*,subsystem,nvmf,nvmf_rpc,transport,tcp}.c \
    lib/{accel,conf,event,notify,trace}/*.c lib/bdev/{bdev,bdev_rpc,bdev_zone,part,scsi_nvme}.c \
    module/bdev/malloc/*.c module/event/subsystems/{accel,bdev,nvmf,sock,vmd}/*.c |
    xargs -0 -n 1 -P "$(nproc)" sh -c 'cc -c -O1 -w -D_GNU_SOURCE -march=nehalem -I"$1/include" -Iinclude "$3" \
      -o "$2/$(echo "$3" | tr / _).o"' sh "$driver" "$work/objects"
  cc "$work"/objects/*.o "$driver/lib/options.o" -Wl,--wrap=rte_eal_init,--wrap=nvme_transport_ctrlr_construct -s \
    -Wl,--whole-archive "$driver"/lib/*.a -Wl,--no-whole-archive -luuid -ldl -lpthread -lrt -lm -o "$prefix/bin/nvmf_tgt"
}

provide spdk-target
