#!/usr/bin/env bash
# Sets the rate of plain I/O beside that of QEMU's own nvme device, in one guest. The arguments go to `torusdrive vm`.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
rounds=${ROUNDS:-5}
scratch=$(mktemp -d "${TMPDIR:-/var/tmp}/torusdrive-bench.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The drives take turns, so that a busy moment on the host costs both.
{
  printf '%s\n' '[global]' direct=1 ioengine=libaio size=256M stonewall norandommap gtod_reduce=1
  for drive in OURS PEER; do
    printf '%s\n' '[fill]' "filename=\${$drive}" rw=write bs=1m
  done
  for _ in $(seq "$rounds"); do
    for work in rand{read,write}-{4k-1,4k-32,1m-1,1m-32}; do
      IFS=- read -r rw bytes depth <<<"$work"
      for drive in OURS PEER; do
        printf '%s\n' "[$work-$drive]" "filename=\${$drive}" "rw=$rw" "bs=$bytes" "iodepth=$depth" time_based runtime=1
      done
    done
  done
} >jobs.fio

truncate -s 1G peer.img
cp "$top/tests/guest/common.sh" .
# shellcheck disable=SC2016 # the guest expands them
"$top/build/bin/torusdrive" vm --image drive.img --size 1G "$@" \
  --qemu=-drive --qemu=file=peer.img,format=raw,if=none,id=peer \
  --qemu=-device --qemu=nvme,drive=peer,serial=peer,logical_block_size=4096,physical_block_size=4096 \
  -- sh -ec '. ./common.sh; OURS=$TORUSDRIVE_DEVICE PEER=$(drive_of QEMU) fio --minimal jobs.fio' </dev/null >results

echo "Commands a second, in wall time: the medians of $rounds rounds, and of each round's ratio."
# In fio's terse output, field 3 is the job's name, and fields 8 and 49 are its read and write rates.
awk -F';' '
  function median(values, work,    i, j, below) {
    for (i = 1; i <= count[work]; i++) {
      below = 0
      for (j = 1; j <= count[work]; j++) below += values[work, j] < values[work, i] || (values[work, j] == values[work, i] && j < i)
      if (below == int(count[work] / 2)) return values[work, i]
    }
  }
  { work = substr($3, 1, length($3) - 5) }
  $3 ~ /-OURS$/ { if (!count[work]++) order[++works] = work; ours[work, count[work]] = $8 + $49 }
  $3 ~ /-PEER$/ { peer[work, count[work]] = $8 + $49; ratio[work, count[work]] = ours[work, count[work]] / ($8 + $49) }
  END {
    printf "%-10s %5s %5s %10s %10s %6s\n", "work", "bytes", "depth", "torusdrive", "QEMU", "ratio"
    for (n = 1; n <= works; n++) {
      split(order[n], part, "-")
      printf "%-10s %5s %5s %10d %10d %6.2f\n", part[1], part[2], part[3],
        median(ours, order[n]), median(peer, order[n]), median(ratio, order[n])
    }
  }' results
