#!/usr/bin/env bash
# Tests the set-up's choice of a mirror and its refusals, on made-up machines. Each archive is a local folder, signed by
# a key that is made here, so this needs neither the network nor root, and installs nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

vfio_user=$(tools/setup/libvfio-user.sh)
scratch=$(mktemp -d)
export GNUPGHOME=$scratch/gnupg APT_CONFIG=$scratch/apt.conf TORUSDRIVE_DEPS=$scratch/deps
export TORUSDRIVE_KEYRING=$scratch/debian.gpg
unset TORUSDRIVE_MIRROR TORUSDRIVE_LIBVFIO_USER
trap 'gpgconf --kill gpg-agent; rm -rf "$scratch"' EXIT

passed=0 failed=0
# Counts the test $1, which passes if the remaining arguments, a command, succeed.
expect() {
  if "${@:2}"; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "FAILED: $1" >&2
    cat "$scratch/output" >&2
  fi
}
succeeds() { "$@" >"$scratch/output" 2>&1; }
# Whether the command after $1 fails with a message that matches $1, and prints nothing but the set-up's own lines.
refuses() {
  ! succeeds "${@:2}" && grep -q "^setup: .*$1" "$scratch/output" && ! grep -qv '^setup: ' "$scratch/output"
}

# fake FOLDER PROGRAM SCRIPT
fake() {
  mkdir -p "$scratch/$1"
  printf '#!/bin/sh\n%s\n' "$3" >"$scratch/$1/$2"
  chmod +x "$scratch/$1/$2"
}

mkdir -m 700 "$GNUPGHOME"
for key in debian vendor; do
  gpg --quiet --batch --passphrase '' --quick-generate-key $key ed25519 sign never 2>/dev/null
  gpg --export $key >"$scratch/$key.gpg"
done

# archive NAME KEY ORIGIN LABEL SUITE...
archive() {
  local suite folder index
  for suite in "${@:5}"; do
    folder=$scratch/$1/dists/$suite
    mkdir -p "$folder"/main/{binary-amd64,source}
    {
      printf 'Origin: %s\nLabel: %s\nSuite: %s\nCodename: %s\n' "$3" "$4" "$suite" "$suite"
      printf 'Date: Sat, 09 Aug 2025 00:00:00 UTC\nArchitectures: amd64\nComponents: main\nSHA256:\n'
      for index in main/binary-amd64/Packages main/source/Sources; do
        : >"$folder/$index"
        echo " $(sha256sum <"$folder/$index" | cut -d' ' -f1) 0 $index"
      done
    } | gpg --clearsign --local-user "$2" >"$folder/InRelease"
  done
}
archive mirror debian Debian Debian bookworm trixie stable sid
archive mirror debian 'Debian Backports' 'Debian Backports' trixie-backports
archive partial debian Debian Debian bookworm trixie
archive browser vendor Vendor Browser stable
archive impostor vendor Debian Debian trixie trixie-backports
archive security debian Debian Debian-Security trixie trixie-backports
archive ubuntu vendor Ubuntu Ubuntu noble
echo "file:$scratch/mirror" >"$scratch/mirrors.txt"

mkdir -p "$scratch"/{etc/{apt.conf,sources.list,preferences}.d,state/lists/partial,cache}
: >"$scratch/state/status"
cat >"$APT_CONFIG" <<CONF
Dir::Etc "$scratch/etc";
Dir::State "$scratch/state";
Dir::State::status "$scratch/state/status";
Dir::Cache "$scratch/cache";
APT::Sandbox::User "$(id -un)";
CONF

# Gives the machine these sources, each as ARCHIVE/SUITE. It trusts them all.
sources() {
  local source
  for source; do
    echo "deb [trusted=yes] file:$scratch/${source%/*} ${source#*/} main"
  done >"$scratch/etc/sources.list"
}
chooses() {
  local mirror
  mirror=$(bash -c '. tools/setup/common.sh; debian_mirror' 2>"$scratch/output") || return
  echo "the choice was $mirror" >>"$scratch/output"
  [ "${mirror%/}" = "$1" ]
}

mirror=file:$scratch/mirror
for other in browser/stable impostor/trixie security/trixie partial/bookworm missing/bookworm; do
  sources $other mirror/bookworm
  expect "Debian's archive is chosen over $other, before any update" chooses "$mirror"
done
sources browser/stable security/trixie mirror/sid
expect "the made-up machine can update" succeeds apt-get update
expect "Debian's archive is chosen after an update, whatever the machine's suite" chooses "$mirror"
TORUSDRIVE_MIRROR=file:/elsewhere expect "TORUSDRIVE_MIRROR overrides the sources" chooses file:/elsewhere

sources browser/stable
printf 'Types: deb\nURIs: mirror+file:%s\nSuites: trixie\nComponents: main\n' "$scratch/mirrors.txt" \
  >"$scratch/etc/sources.list.d/debian.sources"
expect "a list of mirrors in a .sources file is chosen" chooses "mirror+file:$scratch/mirrors.txt"
rm "$scratch/etc/sources.list.d/debian.sources"

# The default is only named here, and never contacted. The test finds it another way, in mmdebstrap's source.
default=$(sed -n "s/^ *my .mirror *= '\(.*\)';$/\1/p" "$(command -v mmdebstrap)")
sources ubuntu/noble browser/stable
expect "Ubuntu gets mmdebstrap's default" chooses "$default"
sources
expect "a machine without sources gets mmdebstrap's default" chooses "$default"
fake unreadable apt-get 'exit 100'
PATH=$scratch/unreadable:$PATH expect "sources that apt cannot list are not taken for none" \
  refuses 'apt cannot list' bash -c '. tools/setup/common.sh; debian_mirror'
fake broken mmdebstrap 'exit 1'
PATH=$scratch/broken:$PATH expect "a failure of mmdebstrap is named" \
  refuses 'mmdebstrap failed.*set TORUSDRIVE_MIRROR' bash -c '. tools/setup/common.sh; debian_mirror'

# A recipe that only prepares the private apt and has it plan an installation. It calls `provide` as rust.sh does.
mkdir "$scratch/recipes"
cp tools/setup/common.sh "$scratch/recipes"
fake recipes apt.sh "exec bash -c '. $scratch/recipes/common.sh
  build() { private_apt_init deb; private_apt install --simulate; }; folder=\$(provide apt)'"
prepare_apt() { rm -rf "$TORUSDRIVE_DEPS" && TORUSDRIVE_MIRROR=$1 "$scratch/recipes/apt.sh"; }
printf 'APT::Default-Release "noble";\nAPT::Update::Pre-Invoke { "false"; };\n' >"$scratch/etc/apt.conf.d/host"
expect "the machine's hooks and default release do not reach the private apt" succeeds prepare_apt "$mirror"
rm "$scratch/etc/apt.conf.d/host"
TORUSDRIVE_KEYRING=$scratch/vendor.gpg expect "a keyring without trixie's keys is named" \
  refuses 'lacks the keys that signed trixie.*TORUSDRIVE_KEYRING' prepare_apt "$mirror"
TORUSDRIVE_KEYRING=$scratch/none.gpg expect "a missing keyring is named" \
  refuses 'install the package debian-archive-keyring' prepare_apt "$mirror"
expect "a mirror without the backports is named" \
  refuses "cannot read trixie and trixie-backports at file:$scratch/partial" prepare_apt "file:$scratch/partial"

# On these machines no package is installed, and apt-get only notes how it was called.
for machine in arm i386 bare; do
  fake $machine dpkg-query 'exit 1'
  fake $machine sudo 'exec "$@"'
  fake $machine apt-get "echo \"\$*\" >>$scratch/$machine/calls"
done
fake arm uname 'echo aarch64'
fake i386 dpkg 'echo i386'
for script in packages libvfio-user runtime spdk; do
  PATH=$scratch/arm:$PATH TORUSDRIVE_DEPS=$scratch/arm/deps TORUSDRIVE_MIRROR=$mirror expect "$script.sh refuses Arm" \
    refuses 'needs an x86-64 machine, and this one is aarch64' tools/setup/$script.sh
done
expect "nothing is installed or prepared on Arm" test ! -e "$scratch/arm/calls" -a ! -e "$scratch/arm/deps"
PATH=$scratch/i386:$PATH expect "a 32-bit system on a 64-bit kernel is refused" \
  refuses 'packages are for i386' tools/setup/packages.sh
PATH=$scratch/bare:$PATH expect "packages that the sources lack are named" \
  refuses 'sources lack .*libsystemc-dev' tools/setup/packages.sh
expect "nothing is installed when a package is lacking" test "$(grep -c install "$scratch/bare/calls")" = 0

# Builds a stand-in for libvfio-user's source: the real headers, changed by the sed script $1, and an empty library.
build_library() {
  local source=$scratch/library
  rm -rf "$source"
  mkdir -p "$source/lib"
  cp -r "$vfio_user/include/vfio-user" "$source/include"
  sed -i "$1" "$source/include/libvfio-user.h"
  touch "$source"/{LICENSE,lib/empty.c}
  printf "project('stand-in', 'c')\nsubdir('lib')\n" >"$source/meson.build"
  echo "library('vfio-user', 'empty.c')" >"$source/lib/meson.build"
  TORUSDRIVE_LIBVFIO_USER=$source tools/setup/libvfio-user.sh
}
other_api='has another API than torusdrive calls; .*TORUSDRIVE_LIBVFIO_USER'
expect "a libvfio-user whose function lacks an argument is refused" \
  refuses "$other_api" build_library '/^vfu_setup_device_dma(/s/ size_t max_regions,//'
expect "a libvfio-user whose function has gained an argument is refused" \
  refuses "$other_api" build_library '/^vfu_setup_device_dma(/s/,/, int flags,/'
expect "a libvfio-user with a renamed field is refused" refuses "$other_api" build_library 's/\*vaddr;/*address;/'
TORUSDRIVE_LIBVFIO_USER=$scratch/etc expect "a folder that is not libvfio-user's is refused" \
  refuses 'has no include/libvfio-user.h' tools/setup/libvfio-user.sh
expect "a libvfio-user with the right API builds after those refusals" succeeds build_library ''

names() { grep -ohE '\b(vfu|VFU|LIBVFIO_USER)_\w+' "$@" | sort -u; }
expect "the check of libvfio-user's API has the names that the emulator uses" \
  succeeds diff <(names qemu-dev/pcie/vfio_server.{h,cc}) <(names tools/setup/libvfio-user.cc)

echo "setup: $passed passed, $failed failed"
[ $failed = 0 ]
