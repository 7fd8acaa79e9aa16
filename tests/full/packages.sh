#!/usr/bin/env bash
# Installs the last commit from a git URL, packs it, and runs both with the checkout gone. Then builds the
# README's example in a new crate that depends on that URL. PARAMS picks the parameters.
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

"$top/tools/cargo.sh" new --quiet --vcs none example
cd example
echo "torusdrive = { git = \"$url\" }" >>Cargo.toml
# shellcheck disable=SC2016 # these backquotes are Markdown's
sed -n '/^```rust/,/^```$/{/^```/!p}' "$top/README.md" >src/main.rs
PATH="$scratch/installed here/bin:$PATH" "$top/tools/cargo.sh" run --release --quiet | tee output
grep -Eq '≈ -(5\.[0-9]|6\.[0-9])' output || fail "the README's example"
echo "ok: the README's example, by git URL"
