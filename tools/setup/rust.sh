#!/usr/bin/env bash
# Prints a folder that holds cargo, rustc, clippy and rustfmt, new enough for tfhe-rs: the machine's own if
# it has them, and otherwise those of trixie-backports, made to run from a private tree.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$setup_dir/../../Cargo.toml")

is_usable() {
  local version
  version=$(PATH=$1:$PATH "$1/cargo" --version 2>/dev/null | cut -d' ' -f2) &&
    printf '%s\n' "$needed" "$version" | sort --version-sort --check=silent &&
    PATH=$1:$PATH rustc --version >/dev/null 2>&1 &&
    PATH=$1:$PATH "$1/cargo" clippy --version >/dev/null 2>&1 &&
    PATH=$1:$PATH "$1/cargo" fmt --version >/dev/null 2>&1
}

build() {
  local tree=$prefix/tree libraries program
  unpack_packages "$tree" -t trixie-backports rustc cargo rust-clippy rustfmt
  libraries=$tree/usr/lib/x86_64-linux-gnu
  mkdir "$prefix/bin"
  # They need trixie's C library. What they build links with the machine's own.
  for program in cargo rustc rustdoc rustfmt cargo-fmt cargo-clippy clippy-driver; do
    patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$tree/usr/bin/$program"
    patchelf --force-rpath --set-rpath "$libraries:$tree/usr/lib" "$tree/usr/bin/$program"
    ln -s "../tree/usr/bin/$program" "$prefix/bin"
  done
  # LLVM has a search path of its own, which would hide that of the programs.
  find "$libraries" -maxdepth 1 -type f -name 'libLLVM*' -exec patchelf --remove-rpath {} \;
  is_usable "$prefix/bin" || die "the Rust of trixie-backports does not run, or is older than $needed"
}

for cargo in "$(command -v cargo)" "${CARGO_HOME:-$HOME/.cargo}/bin/cargo"; do
  if [ -x "$cargo" ] && is_usable "$(dirname "$cargo")"; then
    dirname "$cargo"
    exit
  fi
done
folder=$(provide rust)
printf '%s/bin\n' "$folder"
