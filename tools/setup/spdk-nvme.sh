#!/usr/bin/env bash
# Builds SPDK's NVMe driver on DPDK, static, and SPDK's identify and perf, from the SPDK 20.07 in Debian's ceph
# source package. Prints their prefix, which is laid out as a later SPDK installs itself.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

libraries=(nvme sock sock_posix vmd thread rpc jsonrpc json util log)

# DPDK's own build configures and compiles far more than the environment that SPDK needs, and links whichever
# optional libraries this machine has. These few folders need only the C library.
build_dpdk() {
  local folder includes=() folders=(
    lib/librte_{eal/{common,linux,x86},kvargs,telemetry,ring,mempool,pci} drivers/{bus/pci{,/linux},mempool/ring}
  )
  mkdir -p "$work"/dpdk/{include/generic,lib,objects}
  cp lib/librte_eal/{,linux/,x86/}include/*.h lib/librte_{kvargs,telemetry,ring,mempool,pci}/rte_*.h \
    drivers/bus/pci/rte_bus_pci.h config/rte_config.h "$work/dpdk/include"
  cp lib/librte_eal/include/generic/*.h "$work/dpdk/include/generic"
  printf '#define RTE_%s\n' 'VER_YEAR 20' 'VER_MONTH 5' 'VER_MINOR 0' 'VER_SUFFIX ""' 'VER_RELEASE 99' \
    {ARCH_{X86,X86_64,64},EXEC_ENV_LINUX,TOOLCHAIN_GCC,MACHINE_CPUFLAG_{SSE,SSE2,SSE3,SSSE3,SSE4_1,SSE4_2}}' 1' \
    'COMPILE_TIME_CPUFLAGS RTE_CPUFLAG_SSE4_2' 'CACHE_LINE_SIZE 64' 'MAX_LCORE 128' 'MAX_NUMA_NODES 8' \
    {EAL_VFIO,LIBEAL_USE_GETENTROPY,USE_FUNCTION_VERSIONING}' 1' 'MAX_VFIO_GROUPS 64' 'EAL_PMD_PATH ""' \
    >"$work/dpdk/include/rte_build_config.h"
  for folder in "${folders[@]}" lib/librte_metrics; do includes+=("-I$PWD/$folder"); done
  find "${folders[@]/#/$PWD/}" -maxdepth 1 -name '*.c' -print0 |
    (cd "$work/dpdk/objects" && xargs -0 -n 4 -P "$(nproc)" cc -c -O1 -w -fPIC -fcommon -march=nehalem \
      -D_GNU_SOURCE -DALLOW_EXPERIMENTAL_API -DALLOW_INTERNAL_API \
      -include rte_config.h -I../include "${includes[@]}")
  ar rcs "$prefix/lib/librte.a" "$work"/dpdk/objects/*.o
  cp license/bsd-3-clause.txt "$prefix/LICENSE.dpdk"
}

# Writes the pkg-config file of the package $1, which links with the remaining arguments.
describe() {
  cat >"$prefix/lib/pkgconfig/$1.pc" <<PC
prefix=\${pcfiledir}/../..
Name: $1
Description: Part of SPDK
Version: 20.07
Cflags: -I\${prefix}/include
Libs: -L\${prefix}/lib ${*:2}
PC
}

build() {
  local library folder tool
  # The Blobstore's recipe asks for the same packages, and names those that are missing.
  "$setup_dir/spdk.sh"
  unpack_source ceph/trixie '*/src/spdk/*' 3
  cd "$work/src" || exit
  [ "$(cat dpdk/VERSION)" = 20.05.0 ] || die "ceph's DPDK is no longer the 20.05 that this configures"
  mkdir -p "$prefix"/{bin,include,lib/pkgconfig}
  (cd dpdk && build_dpdk)

  # SPDK writes the flags and variables of a calling make into its configuration.
  unset MAKEFLAGS MFLAGS MAKELEVEL CFLAGS CXXFLAGS LDFLAGS
  ./configure --target-arch=nehalem --with-dpdk="$work/dpdk" --disable-tests --disable-unit-tests \
    --disable-examples --without-isal --without-vhost --without-virtio
  make build_dir include/spdk/config.h
  for library in "${libraries[@]}" env_dpdk; do
    folder=lib/$library
    make -j "$(nproc)" -C "${folder/lib\/sock_/module/sock/}"
    cp "build/lib/libspdk_$library.a" "$prefix/lib"
  done
  cp -r include/spdk "$prefix/include"
  cp LICENSE "$prefix/LICENSE"
  describe spdk_nvme "${libraries[@]/#/-lspdk_}"
  describe spdk_env_dpdk -lspdk_env_dpdk -lrte
  describe spdk_syslibs -luuid -ldl -lpthread -lm

  cc -c -O2 -D_GNU_SOURCE -Iinclude "$setup_dir/spdk-nvme.c" -o "$prefix/lib/options.o"
  # Their own makefiles add libaio, whose name differs between Debian 12 and the guest.
  for tool in identify perf; do
    cc -O2 -w -D_GNU_SOURCE -march=nehalem -Iinclude "examples/nvme/$tool/$tool.c" -s -L"$prefix/lib" \
      "$prefix/lib/options.o" -Wl,--wrap=rte_eal_init,--wrap=nvme_transport_ctrlr_construct \
      -Wl,--whole-archive "${libraries[@]/#/-lspdk_}" -lspdk_env_dpdk -lrte -Wl,--no-whole-archive \
      -luuid -ldl -lpthread -lm -o "$prefix/bin/spdk_nvme_$tool"
  done
}

provide spdk-nvme
