#!/usr/bin/env bash
# Installs the last commit from a git URL, packs it, and runs both with the checkout gone. It benchmarks in the VM,
# in a guest of the user's own and over TCP, and compares the runs. Then it builds the README's example and the
# benchmark template in new crates that depend on that URL. PARAMS picks the parameters.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

url=file://$top
demo=(vm -- torusdrive demo --params "${PARAMS:-paper}" --json)
cd "$scratch"
git clone --quiet "$url" checkout
make -C checkout install dist PREFIX="$scratch/installed here" >log 2>&1 || fail "make install: $(tail -n 40 log)"
mkdir unpacked empty
tar -C unpacked --strip-components=1 -xf checkout/build/dist/*.tar.gz
rm -rf checkout

for prefix in "installed here" unpacked; do
  (cd empty && expect_product "$prefix" "$scratch/$prefix/bin/torusdrive" "${demo[@]}")
  (cd empty && expect_product "$prefix, through SPDK" "$scratch/$prefix/bin/torusdrive" "${spdk_demo[@]}")
done

export PATH="$scratch/installed here/bin:$PATH" TORUSDRIVE_RUNS=$scratch/runs CARGO_TARGET_DIR=$scratch/mine/target
quick=(--params small --seconds 0.1)
(
  cd empty
  torusdrive bench --vm --name a "${quick[@]}" >log 2>&1 || fail "bench --vm: $(tail log)"
  "$top/tests/tests/guest/make-disk.sh" disk
  # The guest reads its commands from the console, once it has said that it has booted.
  coproc torusdrive vm --disk disk 2>log
  sed '/@@ booted/q' <&"${COPROC[0]}" >/dev/null
  sed -n 's/^    //p' log >&"${COPROC[1]}"
  echo "HOME=/tmp torusdrive bench --name b ${quick[*]} >log 2>&1; poweroff -f" >&"${COPROC[1]}"
  cat <&"${COPROC[0]}" >/dev/null
  expect_equal_device_time torusdrive a b 8

  coproc torusdrive-emu --listen 0 --exit-on-eof
  read -r _ _ device <&"${COPROC[0]}"
  torusdrive bench --name c --device "$device" "${quick[@]}" >log 2>&1 || fail "bench over TCP: $(tail log)"
  expect_equal_device_time torusdrive a c 8
)

cp -r "$scratch/installed here/share/doc/torusdrive/benchmark" mine
(
  cd mine
  sed -i "s|path = \"[^\"]*\"|git = \"$url\"|" Cargo.toml
  for runner in env env 'torusdrive vm --' 'torusdrive vm --'; do
    CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$runner "$top/tools/cargo.sh" bench --quiet </dev/null
  done | tee output
  # Each run but the first compares its two benchmarks with the one before.
  [ "$(grep -c 'change: \[' output)" = 6 ] || fail "the benchmark template"
  echo "ok: the benchmark template, twice on the host and twice in the guest"
)

"$top/tools/cargo.sh" new --quiet --vcs none example
cd example
echo "torusdrive = { git = \"$url\" }" >>Cargo.toml
# shellcheck disable=SC2016 # these backquotes are Markdown's
sed -n '/^```rust/,/^```$/{/^```/!p}' "$top/README.md" >src/main.rs
"$top/tools/cargo.sh" run --release --quiet | tee output
grep -Eq '≈ -(5\.[0-9]|6\.[0-9])' output || fail "the README's example"
echo "ok: the README's example, by git URL"
