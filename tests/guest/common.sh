# shellcheck shell=dash
# Shared by the scripts that run in the guest.

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Prints the block device whose model starts with $1. Drivers probe in the background, so it waits.
drive_of() {
  local model
  for _ in $(seq 600); do
    if model=$(grep -ls "^$1" /sys/block/nvme*/device/model); then
      echo "/dev/$(echo "$model" | cut -d/ -f4)"
      return
    fi
    sleep 0.1
  done
  fail "there is no $1 drive"
}
