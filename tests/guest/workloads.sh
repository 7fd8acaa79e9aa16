# shellcheck shell=dash
# In the guest: nvme-cli, ext4 and fio on the drive, which this erases, in the LBA format $1.
# The other arguments are fio's rounds, each TRANSFER_SIZES:JOBS:BYTES_FOR_EACH_JOB.
set -eu

format=$1
shift
drive=$TORUSDRIVE_DEVICE
controller=${drive%n1}
# shellcheck source=tests/guest/common.sh
. "${0%/*}/common.sh"
cd /tmp

# Runs nvme-cli, and expects the pattern $1 in what it prints.
expect() {
  local pattern=$1
  shift
  nvme "$@" >reply 2>&1 || fail "nvme $*: $(cat reply)"
  grep -Eq "$pattern" reply || fail "nvme $* printed no '$pattern': $(cat reply)"
}

# The drive's blocks from $1 on, $2 of them, past the guest's cache.
blocks() { dd if="$drive" bs=4096 skip="$1" count="$2" iflag=direct 2>/dev/null; }
is_zero() { [ "$(blocks "$1" "$2" | md5sum)" = "$(head -c $(($2 * 4096)) /dev/zero | md5sum)" ]; }

check_nvme_cli() {
  head -c 16384 /dev/urandom >noise
  dd if=noise of="$drive" bs=4096 oflag=direct 2>/dev/null
  expect Success format "$drive" --lbaf="$format" --force
  is_zero 0 4 || fail "format left data"
  expect "lbaf +$format : ms:$((format * 128)) +lbads:12 .*in use" id-ns "$drive"
  expect 'mn +: torusdrive' id-ctrl "$controller"
  expect "$drive" list
  expect ':0x1$' list-ns "$controller"
  expect '^uuid' ns-descs "$drive"

  expect 'critical_warning\s+: 0' smart-log "$controller"
  expect 'frs1' fw-log "$controller"
  expect 'Format NVM' effects-log "$controller"
  expect 'version *: (0x)?10400' show-regs "$controller"
  expect TORUSCAP get-log "$controller" --log-id=0xd0 --log-len=512
  nvme io-passthru "$drive" --namespace-id=1 --opcode=8 --cdw11=1 2>/dev/null && fail "a block past the end"
  expect 'status_field.*LBA Out of Range' error-log "$controller" --log-entries=1

  for feature in 1 2 4 5 6 7 8 9 10 11; do
    expect 'Current value' get-feature "$drive" --feature-id=$feature
  done
  expect value set-feature "$controller" --feature-id=4 --value=330
  expect 'Current value:0x0*14a$' get-feature "$controller" --feature-id=4

  dd if=noise of="$drive" bs=4096 oflag=direct 2>/dev/null
  expect Success write-zeroes "$drive" --start-block=1 --block-count=0
  expect success dsm "$drive" --ad --slbs=2 --blocks=1
  expect success flush "$drive"
  nvme reset "$controller"
  expect 'Current value:0x0*157$' get-feature "$controller" --feature-id=4
  is_zero 1 2 || fail "Write Zeroes or deallocation left data"
  [ "$(blocks 3 1 | md5sum)" = "$(tail -c 4096 noise | md5sum)" ] || fail "a block changed"
}

check_ext4() {
  mkfs.ext4 -q -F -b 4096 "$drive" 65536
  mount -t ext4 -o discard "$drive" /mnt
  for folder in 1 2 3 4; do
    (
      mkdir /mnt/$folder
      cd /mnt/$folder
      head -c $((folder * 1000003)) /dev/urandom >whole
      split -a 3 -b $((folder * 9001)) whole part.
      sync
      rm part.??[a-m]
      mv whole renamed
      truncate -s 777777 renamed
    ) &
  done
  wait
  find /mnt -type f -exec md5sum {} + >sums
  [ "$(grep -c renamed sums)" = 4 ] || fail "the file workload did not finish"
  umount /mnt
  e2fsck -f -n "$drive" >reply 2>&1 || fail "fsck: $(cat reply)"
  mount -t ext4 -o ro "$drive" /mnt
  md5sum -c -s sums || fail "files changed"
  umount /mnt
}

interrupts() { grep "${controller##*/}q[1-9]" /proc/interrupts; }

# Each job has a CPU, and so a queue, of its own.
check_fio() {
  interrupts >before
  fio --name=verify --filename="$drive" --direct=1 --ioengine=libaio --iodepth=32 --rw=randwrite \
    --bsrange="$1" --numjobs="$2" --size="$3" --offset_increment="$3" \
    --cpus_allowed="0-$(($2 - 1))" --cpus_allowed_policy=split \
    --verify=xxhash --verify_fatal=1 --verify_state_save=0 >reply 2>&1 || fail "fio at $1: $(cat reply)"
  [ "$(grep -c '^ *read: IOPS' reply)" = "$2" ] || fail "fio at $1 verified nothing"
  [ "$(interrupts | grep -cvxFf before)" -ge "$2" ] || fail "fio at $1 used fewer than $2 queues"
}

check_nvme_cli
echo "ok: nvme-cli, in LBA format $format"
check_ext4
echo "ok: ext4"
for round; do
  IFS=: read -r sizes jobs bytes <<ROUND
$round
ROUND
  check_fio "$sizes" "$jobs" "$bytes"
  echo "ok: fio verified $sizes at depth 32 on $jobs queues, $bytes on each"
done

# Levels 0 to 4 are warnings and worse. Linux notes at level 4 the reset that was asked for.
if dmesg -r | grep '^<[0-4]>' | grep -v 'resetting controller' | grep -iE 'nvme|ext4|jbd2|i/o error|call trace'; then
  fail "the kernel complained"
fi
echo "ok: dmesg"
