#!/usr/bin/env bash
# Builds the Docker image on Debian 13 and runs the demo in it, with no network and no checkout, and then with
# another core in the image `cores`.
# It makes its own base image, so it needs no image registry. PARAMS picks the parameters.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

name=torusdrive-check-$$
images+=("$name" "$name-cores" "$name-base")
cd "$top"
make_base
docker import --change 'ENV PATH=/usr/sbin:/usr/bin' "$scratch/base.tar" "$name-base" >/dev/null
build() {
  docker build --network host --force-rm --build-arg BASE="$name-base" -f docker/Dockerfile "$@" . \
    >"$scratch/log" 2>&1 || fail "docker build $*: $(tail -n 60 "$scratch/log")"
}
build -t "$name"
expect_product "the Docker image" docker run --rm --network none "$name" \
  torusdrive vm -- torusdrive demo --params "${PARAMS:-paper}" --json
expect_product "the Docker image, through SPDK" docker run --rm --network none "$name" torusdrive "${spdk_demo[@]}"
# Debian 13's Verilator has another interface for waveforms.
# shellcheck disable=SC2016 # the container expands it
expect_product "the Docker image, with a waveform" docker run --rm --network none "$name" \
  sh -ec 'torusdrive demo --params small --waves core.fst --json; [ "$(wc -c <core.fst)" -gt 100000 ]'

build -t "$name-cores" --target cores
expect_product "the image cores, on the board hepu" docker run --rm --network none "$name-cores" \
  torusdrive demo --board hepu --params small --json
