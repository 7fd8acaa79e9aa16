#!/usr/bin/env bash
# Usage: verilator.sh [VERSION]
# Installs Verilator from conda-forge, and prints its prefix. The default is the newest that was tried.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

version=${1:-5.052}
[[ $version =~ ^[0-9]+\.[0-9]{3}$ ]] || die "a version of Verilator looks like 5.052, not '$version'"
command -v micromamba >/dev/null || die "this Verilator comes from conda-forge, so micromamba must be on PATH"

build() {
  micromamba create --yes --quiet --prefix "$prefix/env" --override-channels --channel conda-forge "verilator=$version"
  # The environment's own bin would also put another Python, Perl and make on PATH.
  mkdir "$prefix/bin"
  ln -s ../env/bin/verilator "$prefix/bin"
}

provide verilator "$version"
