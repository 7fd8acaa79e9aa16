#!/usr/bin/env bash
# Installs Kubernetes, etcd, CoreDNS and Helm from conda-forge, and prints their prefix.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

command -v micromamba >/dev/null || die "Kubernetes comes from conda-forge, so micromamba must be on PATH"

build() {
  micromamba create --yes --quiet --prefix "$prefix/env" --override-channels --channel conda-forge \
    kubernetes-{server,node,client}=1.34 kubernetes-helm etcd coredns
  ln -s env/bin "$prefix/bin"
}

provide kubernetes
