#!/usr/bin/env bash
# Installs the chart on a single-node Kubernetes. A Job must get the right answer from the pool, an `explore` Job must
# finish, and a deleted pod must come back with its blobs. It needs root, micromamba, Docker, and `make` first.
# shellcheck source=tests/full/common.sh
. "$(dirname "$0")/common.sh"

if [ -z "${TORUSDRIVE_CLUSTER:-}" ]; then
  make_image
  "$top/tools/cluster.sh" "$image" "$top/tests/full/kubernetes.sh" "$image"
  exit
fi

cd "$scratch"
finish() {
  kubectl wait --for condition=Complete --timeout 600s "job/$1" >&2 ||
    fail "$1: $(kubectl describe pods; kubectl logs --prefix --all-containers -l app.kubernetes.io/name=torusdrive)"
  kubectl logs "$(kubectl get pods -o name -l "job-name=$1" --field-selector status.phase=Succeeded)" | tail -n 1
}
on_drive() {
  kubectl exec -i test-drives-1 -- env TORUSDRIVE_DEVICE=tcp:localhost:4420 TORUSDRIVE_SECRET_FILE=/secrets/hosts "$@"
}

write_line 60 >line.csv
printf 'version = 4\nname = "mine"\nbase = "paper"\nvendor = { luts = 1, registers = 1, dsps = 1, brams = 1 }\n' >board.toml
"$top/build/bin/torusdrive" secret -o hosts
kubectl create secret generic hosts --from-file hosts
kubectl create configmap data --from-file line.csv --from-file board.toml
# It refuses any pod that could be root, or has a privilege.
kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
cat >values.yaml <<YAML
image: $1
imagePullPolicy: Never
secretName: hosts
drives: { threads: 1, resources: { requests: { cpu: 100m, memory: 200Mi } } }
autoscaler: { enabled: true, minReplicas: 3 }
YAML
cat >jobs.yaml <<'YAML'
jobs:
  fit:
    arguments: [regress, /data/line.csv, --x, 1, --y, 2, --params, tfhe-rs-small, --json]
    data: { configMap: { name: data } }
  sweep:
    arguments: [explore, --params, small, --board, /data/board.toml, --vary, "main_memory.bytes_per_second=1e9,4e11", -o, out, --json]
    data: { configMap: { name: data } }
    usesDrives: false
YAML
helm lint --strict "$top/docker/chart" -f values.yaml -f jobs.yaml
helm install test "$top/docker/chart" -f values.yaml >/dev/null
kubectl wait --for jsonpath=.status.readyReplicas=3 --timeout 300s statefulset/test-drives ||
  fail "the autoscaler did not bring three drives: $(kubectl describe pods,hpa; tail -n 20 "$TORUSDRIVE_CLUSTER"/kubelet.log)"
helm upgrade test "$top/docker/chart" -f values.yaml -f jobs.yaml >/dev/null
expect_line "the Job" 3 0 "$(finish test-fit-2)"
[[ $(finish test-sweep-2) == *'"status":"front"'* ]] || fail "the explore Job found no design"

head -c 100000 /dev/urandom >blob
on_drive sh -ec 'cat >/tmp/blob; torusdrive blob put /tmp/blob --name kept' <blob
before=$(on_drive torusdrive blob ls --json </dev/null) pod=$(kubectl get pod test-drives-1 -o 'jsonpath={.metadata.uid}')
kubectl delete pod test-drives-1
kubectl wait --for create --for condition=Ready --timeout 300s pod/test-drives-1
[ "$(kubectl get pod test-drives-1 -o 'jsonpath={.metadata.uid}')" != "$pod" ] || fail "the pod was not replaced"
[ "$(on_drive torusdrive blob ls --json </dev/null)" = "$before" ] || fail "the new pod has other blobs"
on_drive sh -ec 'torusdrive blob get kept -o /tmp/blob --overwrite >&2; cat /tmp/blob' </dev/null | cmp - blob
kubectl get --raw /api/v1/namespaces/default/pods/test-drives-0:9420/proxy/metrics | grep '^torusdrive_bootstraps_total [1-9]'
kubectl get pods,statefulsets,jobs,hpa,networkpolicies,pvc
echo "ok: a deleted pod came back with its blobs"
