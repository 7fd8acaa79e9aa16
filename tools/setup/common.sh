# shellcheck shell=bash
# Shared by the set-up scripts: where dependencies live, and a private apt.

set -euo pipefail

setup_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
deps_root=${TORUSDRIVE_DEPS:-${XDG_CACHE_HOME:-$HOME/.cache}/torusdrive/deps}
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

say() { printf 'setup: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}

# The Debian mirror: TORUSDRIVE_MIRROR, or the one in this machine's apt sources.
debian_mirror() {
  local mirror=${TORUSDRIVE_MIRROR:-}
  if [ -z "$mirror" ]; then
    # shellcheck disable=SC2016 # apt expands these, not the shell
    mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
      awk '$1 ~ /^(bookworm|trixie|stable|oldstable)$/ && !found { found = $2 } END { print found }')
  fi
  [ -n "$mirror" ] || die "this machine's apt sources name no Debian mirror; set TORUSDRIVE_MIRROR"
  printf '%s\n' "$mirror"
}

# Prepares an apt in $work that sees trixie and its backports and has nothing installed.
# It reads the machine's proxy settings, but none of its sources, pins or package state.
private_apt_init() {
  local mirror suite
  mirror=$(debian_mirror)
  mkdir -p "$work"/apt/{lists/partial,archives/partial,empty}
  : >"$work/apt/status"
  for suite in trixie trixie-backports; do
    printf '%s [signed-by=%s] %s %s main\n' "$1" "$keyring" "$mirror" "$suite"
  done >"$work/apt/sources.list"
  cat >"$work/apt/apt.conf" <<CONF
Dir::Etc::SourceList "$work/apt/sources.list";
Dir::Etc::SourceParts "$work/apt/empty";
Dir::Etc::Preferences "$work/apt/empty/none";
Dir::Etc::PreferencesParts "$work/apt/empty";
Dir::State "$work/apt";
Dir::State::status "$work/apt/status";
Dir::Cache "$work/apt";
Dir::Cache::archives "$work/apt/archives";
Debug::NoLocking "true";
APT::Install-Recommends "false";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
CONF
  private_apt update --error-on=any
}

private_apt() { apt-get -q -c "$work/apt/apt.conf" "$@"; }

# Downloads the source package $1 and unpacks the members that match the pattern $2 into $work/src,
# without their first $3 path components. Those members are kept, so that recipes share one download.
unpack_source() {
  local kept
  kept=$deps_root/source-${1%%/*}-$(printf '%s\n' "$@" | sha256sum | cut -c1-12).tar
  mkdir "$work/src"
  exec 8>"$kept.lock"
  flock 8
  if [ -e "$kept" ]; then
    tar -C "$work/src" -xf "$kept" --no-same-owner
  else
    private_apt_init deb-src
    (cd "$work" && private_apt source --download-only --tar-only "$1")
    tar -C "$work/src" -xf "$work"/*.orig.tar.* --no-same-owner --wildcards --strip-components="$3" "$2"
    tar -C "$work/src" -cf "$work/members.tar" .
    mv "$work/members.tar" "$kept"
  fi
  exec 8>&-
}

# Unpacks binary packages and all that they depend on into the folder $1. Runs none of their scripts.
unpack_packages() {
  local tree=$1 folder deb
  shift
  private_apt_init deb
  private_apt install --download-only --yes "$@"
  for folder in bin sbin lib lib64; do
    mkdir -p "$tree/usr/$folder"
    ln -s "usr/$folder" "$tree/$folder"
  done
  for deb in "$work"/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -C "$tree" -x --no-same-owner --keep-directory-symlink
  done
}

# Makes $prefix a virtual environment of Debian's Python, with these wheels.
python_environment() {
  /usr/bin/python3 -m venv "$prefix"
  "$prefix/bin/python" -m pip install --no-compile --only-binary :all: "$@"
}

# Prints the folder of the dependency $1, after calling `build` to fill $prefix if it is not there.
# The folder's name holds a hash of the recipe, so checkouts share it and a changed recipe builds anew.
provide() {
  local name=$1 recipe
  recipe=$(cat "$setup_dir/$name".* | sha256sum | cut -c1-12)
  prefix=$deps_root/$name-$recipe
  mkdir -p "$deps_root"
  exec 9>"$deps_root/$name.lock"
  flock 9
  if [ ! -e "$prefix/.complete" ]; then
    say "preparing $name in $prefix"
    work=$prefix.work
    rm -rf "$prefix" "$work"
    mkdir -p "$prefix" "$work"
    trap 'tail -n 30 "$work/log" >&2; say "preparing '"$name"' failed; the full log is $work/log"' EXIT
    (build) >"$work/log" 2>&1 9>&-
    trap - EXIT
    rm -rf "$work"
    touch "$prefix/.complete"
  fi
  printf '%s\n' "$prefix"
}
