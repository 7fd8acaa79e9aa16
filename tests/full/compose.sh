#!/usr/bin/env bash
# Runs `regress` on the Compose file's three drives: undisturbed, with one killed, with one's link cut, and with all
# killed. It needs Docker with Compose, and `make` first.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

make_image
project=torusdrive-check-$$
compose=(docker compose)
"${compose[@]}" version >/dev/null 2>&1 || compose=(docker-compose)
compose+=(-p "$project" -f "$top/docker/compose.yaml")
trap '"${compose[@]}" --profile client down --volumes >/dev/null 2>&1; clean_up' EXIT
export TORUSDRIVE_IMAGE=$image DATA=$scratch/data
mkdir "$DATA"
write_line 600 >"$DATA/line.csv"

container() { "${compose[@]}" ps -q "drive-$1"; }
bootstraps() {
  docker exec "$1" bash -c 'exec 3<>/dev/tcp/127.0.0.1/9420; printf "GET /metrics HTTP/1.0\r\n\r\n" >&3; cat <&3' |
    sed -n 's/^torusdrive_bootstraps_total //p'
}

# Starts the client, and runs the arguments once the second drive has finished a part.
disturbed() {
  local number client before
  "${compose[@]}" up -d 2>/dev/null
  for number in 1 2 3; do
    drives[number]=$(container $number)
    until [ "$(docker inspect -f '{{.State.Health.Status}}' "${drives[number]}")" = healthy ]; do sleep 1; done
  done
  before=$(bootstraps "${drives[2]}")
  "${compose[@]}" run --rm -T client regress /data/line.csv --x 1 --y 2 --params tfhe-rs-small --json \
    </dev/null >"$scratch/out" 2>"$scratch/log" &
  client=$!
  while [ "$(bootstraps "${drives[2]}")" = "$before" ]; do kill -0 $client || fail "$(<"$scratch/log")"; done
  "$@" >/dev/null
  struck=$SECONDS
  wait $client || true
}
kill_drives() { for number; do docker kill "${drives[number]}"; done; }
cut_link() { docker network disconnect "${project}_fabric" "${drives[2]}"; }

disturbed true
expect_line "three drives" 3 0 "$(<"$scratch/out")"
! "${compose[@]}" run --rm -T -e TORUSDRIVE_SECRET_FILE= client demo --params small </dev/null 2>"$scratch/log" ||
  fail "a client with no secret got in"
grep -q 'asks for a secret' "$scratch/log" || fail "$(<"$scratch/log")"
disturbed kill_drives 2
expect_line "one killed" 3 1 "$(<"$scratch/out")"
disturbed cut_link
expect_line "one cut off" 3 1 "$(<"$scratch/out")"
docker rm --force "${drives[2]}" >/dev/null
disturbed kill_drives 1 2 3
grep 'no drive is left' "$scratch/log" || fail "with none left: $(cat "$scratch"/{log,out})"
echo "ok: with none left, the client said so within $((SECONDS - struck + 1)) s"
