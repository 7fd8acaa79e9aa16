# shellcheck shell=bash
# Shared by the set-up scripts: where dependencies live, and a private apt.

set -euo pipefail
# Otherwise a recipe that fails within $(provide …) would go on, and be marked complete.
shopt -s inherit_errexit

setup_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
deps_root=${TORUSDRIVE_DEPS:-${XDG_CACHE_HOME:-$HOME/.cache}/torusdrive/deps}
keyring=${TORUSDRIVE_KEYRING:-/usr/share/keyrings/debian-archive-keyring.gpg}
suites=(trixie trixie-backports)
reason_file=

say() { printf 'setup: %s\n' "$*" >&2; }
# Within a recipe's `build`, the message also goes to `provide`, which shows it in place of the log.
die() {
  say "$*"
  [ -z "$reason_file" ] || printf '%s\n' "$*" >"$reason_file"
  exit 1
}

require_x86_64() {
  local machine
  machine=$(uname -m)
  [ "$machine" = x86_64 ] || die "torusdrive needs an x86-64 machine, and this one is $machine; nothing was installed"
  command -v dpkg >/dev/null || return 0
  machine=$(dpkg --print-architecture)
  [ "$machine" = amd64 ] ||
    die "torusdrive needs an x86-64 system, and this one's packages are for $machine; nothing was installed"
}

# Configures an apt in the folder $1 that has nothing installed, and whose sources, of the type $2, are the suites at
# the mirror $3. It reads the machine's proxy settings, but none of its sources, pins, hooks or package state.
write_apt_config() {
  local folder=$1 suite
  mkdir -p "$folder"/{lists/partial,archives/partial,empty}
  : >"$folder/status"
  for suite in "${suites[@]}"; do
    printf '%s [signed-by=%s] %s %s main\n' "$2" "$keyring" "$3" "$suite"
  done >"$folder/sources.list"
  cat >"$folder/apt.conf" <<CONF
Dir::Etc::SourceList "$folder/sources.list";
Dir::Etc::SourceParts "$folder/empty";
Dir::Etc::Preferences "$folder/empty/none";
Dir::Etc::PreferencesParts "$folder/empty";
Dir::State "$folder";
Dir::State::lists "$folder/lists";
Dir::State::status "$folder/status";
Dir::Cache "$folder";
Dir::Cache::archives "$folder/archives";
Debug::NoLocking "true";
APT::Install-Recommends "false";
APT::Sandbox::User "$(id -un)";
Acquire::AllowInsecureRepositories "false";
Acquire::Languages "none";
Acquire::Retries "3";
#clear APT::Default-Release;
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear AptCli::Hooks;
CONF
}

require_keyring() {
  [[ $keyring == /* && -r $keyring ]] ||
    die "there is no keyring at $keyring; install the package debian-archive-keyring, or set TORUSDRIVE_KEYRING" \
      "to the absolute path of a copy"
}

# Whether $1 is a mirror of Debian's own archive: it has both suites, Debian's keys signed them, and their origin and
# label are Debian's. Only their release files are fetched, into the folder $2.
is_debian_archive() {
  local target options=(-c "$2/apt.conf" -o Acquire::Retries=1 -o Acquire::http::Timeout=20)
  write_apt_config "$2" deb "$1"
  for target in $(apt-config dump --format '%f%n' Acquire::IndexTargets::deb | awk -F:: 'NF == 4'); do
    options+=(-o "$target::DefaultEnabled=false")
  done
  apt-get "${options[@]}" update --error-on=any >/dev/null 2>&1 &&
    [ "$(cat "$2"/lists/*Release | grep -cxE '(Origin|Label): Debian( Backports)?')" = $((2 * ${#suites[@]})) ]
}

# The mirror that mmdebstrap takes when it is given none. It has no option that prints it, so this has it make an empty
# system in the folder $1, which needs neither root nor the network, and reads that system's sources.
default_mirror() {
  command -v mmdebstrap >/dev/null ||
    die "none of this machine's apt sources is Debian's archive; set TORUSDRIVE_MIRROR, or install the package" \
      "mmdebstrap to use its default mirror"
  # When mmdebstrap fails it signals its whole process group.
  setsid --wait mmdebstrap --quiet --mode=chrootless --variant=custom --skip=update --skip=check/chrootless \
    "${suites[0]}" "$1" </dev/null >&2 || die "mmdebstrap failed to name its default mirror; set TORUSDRIVE_MIRROR"
  grep -m 1 -oP "^deb .*?\K\S+(?= ${suites[0]} main)" "$1/etc/apt/sources.list" ||
    die "mmdebstrap's sources name no mirror; set TORUSDRIVE_MIRROR"
}

# Prints the Debian mirror: TORUSDRIVE_MIRROR, or else the first of this machine's apt sources that is Debian's
# archive, or else mmdebstrap's default.
debian_mirror() (
  if [ -n "${TORUSDRIVE_MIRROR:-}" ]; then
    printf '%s\n' "$TORUSDRIVE_MIRROR"
    exit
  fi
  require_keyring
  trials=$(mktemp -d) || exit
  trap 'rm -rf "$trials"' EXIT
  # shellcheck disable=SC2016 # apt expands it, not the shell
  apt-get indextargets --no-release-info --format '$(REPO_URI)' | awk '!seen[$0]++' >"$trials/sources" ||
    die "apt cannot list this machine's sources; mend them, or set TORUSDRIVE_MIRROR"
  mapfile -t sources <"$trials/sources"
  for i in "${!sources[@]}"; do
    if is_debian_archive "${sources[i]}" "$trials/$i"; then
      printf '%s\n' "${sources[i]}"
      exit
    fi
  done
  say "none of this machine's apt sources answers as Debian's archive, so the mirror is mmdebstrap's default"
  default_mirror "$trials/system"
)

# Prepares the private apt in $work, with sources of the type $1.
private_apt_init() {
  local mirror
  require_keyring
  mirror=$(debian_mirror)
  write_apt_config "$work/apt" "$1" "$mirror"
  LC_ALL=C private_apt update --error-on=any 2>&1 | tee "$work/apt/log" && return
  # A mirror's address may hold a password.
  mirror=${mirror/:\/\/*@/://}
  # These are gpgv's words and sqv's.
  ! grep -qE 'NO_PUBKEY|Missing key' "$work/apt/log" ||
    die "$keyring lacks the keys that signed trixie at $mirror; upgrade the package debian-archive-keyring, or set" \
      "TORUSDRIVE_KEYRING to the absolute path of Debian 13's debian-archive-keyring.gpg"
  die "apt cannot read trixie and trixie-backports at $mirror; check the network, or set TORUSDRIVE_MIRROR to" \
    "another mirror of Debian"
}

private_apt() { apt-get -q -c "$work/apt/apt.conf" "$@"; }

# Downloads the source package $1 and unpacks the members that match the pattern $2 into $work/src,
# without their first $3 path components.
download_source() {
  private_apt_init deb-src
  (cd "$work" && private_apt source --download-only --tar-only "$1")
  mkdir -p "$work/src"
  tar -C "$work/src" -xf "$work"/*.orig.tar.* --no-same-owner --wildcards --strip-components="$3" "$2"
}

# Likewise, but those members are kept, so that recipes share one download.
unpack_source() {
  local kept
  kept=$deps_root/source-${1%%/*}-$(printf '%s\n' "$@" | sha256sum | cut -c1-12).tar
  mkdir "$work/src"
  exec 8>"$kept.lock"
  flock 8
  if [ -e "$kept" ]; then
    tar -C "$work/src" -xf "$kept" --no-same-owner
  else
    download_source "$@"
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

report_failure() {
  if [ -s "$reason_file" ]; then say "$(cat "$reason_file")"; else tail -n 30 "$work/log" >&2; fi
  say "preparing $1 failed; the full log is $work/log"
}

# Prints the folder of the dependency $1, after calling `build` to fill $prefix if it is not there.
# The folder's name holds a hash of the recipe, so checkouts share it and a changed recipe builds anew.
# A recipe that can build several versions gives the version as $2.
provide() {
  local name=$1 recipe
  require_x86_64
  recipe=$(cat "$setup_dir/$name".* | sha256sum | cut -c1-12)
  prefix=$deps_root/$name${2:+-$2}-$recipe
  mkdir -p "$deps_root"
  exec 9>"$deps_root/$name.lock"
  flock 9
  if [ ! -e "$prefix/.complete" ]; then
    say "preparing $name in $prefix"
    work=$prefix.work
    rm -rf "$prefix" "$work"
    mkdir -p "$prefix" "$work"
    reason_file=$work/reason
    trap 'report_failure '"$name" EXIT
    (build) >"$work/log" 2>&1 9>&-
    trap - EXIT
    reason_file=
    rm -rf "$work"
    touch "$prefix/.complete"
  fi
  printf '%s\n' "$prefix"
}
