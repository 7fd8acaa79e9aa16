#!/usr/bin/env bash
# Usage, as root: cluster.sh IMAGE COMMAND...
# Runs COMMAND beside a new single-node Kubernetes that has this Docker image, and then removes the cluster.
# All of it lives in a network namespace with no way out. kubectl and helm are on COMMAND's PATH.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)

if [ $# -lt 2 ] || [ "$(id -u)" != 0 ]; then
  sed -n 's/^# \(Usage\)/\1/p' "$0" >&2
  exit 2
fi
if [ $$ != 1 ] || [ -z "${TORUSDRIVE_CLUSTER:-}" ]; then
  "$top/tools/setup/packages.sh" cluster
  parts=$("$top/tools/setup/kubernetes.sh")
  folder=$(mktemp -d /var/tmp/torusdrive-cluster.XXXXXX)
  trap 'rm -rf "$folder"' EXIT
  docker save -o "$folder/image.tar" "$1"
  # The pods and their mounts end with these namespaces.
  PATH=$parts/bin:$PATH TORUSDRIVE_CLUSTER=$folder unshare --net --pid --mount-proc --kill-child "$0" "$@"
  exit
fi

here=$TORUSDRIVE_CLUSTER node=10.77.0.1
shift
export KUBECONFIG=$here/kubeconfig HELM_CACHE_HOME=$here/helm

start() { "$@" >"$here/${1##*/}.log" 2>&1 & }
await() {
  for _ in $(seq 120); do
    ! "$@" >/dev/null 2>&1 || return 0
    sleep 1
  done
  tail -n 15 "$here"/*.log >&2
  echo "cluster: this never worked: $*" >&2
  exit 1
}

mount --make-rshared /
mount -t sysfs sysfs /mnt && mount --bind /mnt/class/net /sys/class/net && umount /mnt
# What the parts keep outside their own folders stays in the cluster too.
for place in /run /var/log /var/lib; do
  mkdir -p "$here/private$place" && mount --bind "$here/private$place" "$place"
done
ip link set lo up
ip link add pods type bridge
ip address add $node/24 dev pods
ip link set pods up
ip route add default dev pods

mkdir "$here/cni"
for template in "$top"/tools/cluster/*; do
  sed "s|@HERE@|$here|g; s|@NODE@|$node|g" "$template" >"$here/${template##*/}"
done
mv "$here/pods.conflist" "$here/cni"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=cluster -addext "subjectAltName=IP:$node" \
  -keyout "$here/key.pem" -out "$here/certificate.pem" 2>/dev/null
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >"$here/tokens.csv"
{
  kubectl config set-cluster here --server https://$node:6443 --certificate-authority "$here/certificate.pem"
  kubectl config set-credentials admin --token "$token"
  kubectl config set-context here --cluster here --user admin
  kubectl config use-context here
} >/dev/null

start etcd --data-dir "$here/etcd" --unsafe-no-fsync
start containerd --config "$here/containerd.toml"
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $node --authorization-mode RBAC \
  --tls-cert-file "$here/certificate.pem" --tls-private-key-file "$here/key.pem" --token-auth-file "$here/tokens.csv" \
  --service-account-{,signing-}key-file="$here/key.pem" --service-account-issuer https://cluster \
  --service-cluster-ip-range 10.78.0.0/24 --kubelet-preferred-address-types InternalIP

# A pod's first container only holds its namespaces.
ctr=(ctr --address "$here/containerd.sock" --namespace k8s.io)
await "${ctr[@]}" version
"${ctr[@]}" images import "$here/image.tar" >/dev/null
mkdir "$here/pause"
cc -static -Os -x c - -o "$here/pause/pause" <<<'int pause(void); int main(void) { for (;;) pause(); }'
tar -C "$here/pause" -cf "$here/layer.tar" pause
printf '{"architecture":"%s","os":"linux","config":{"Entrypoint":["/pause"]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
  "$(dpkg --print-architecture)" "$(sha256sum <"$here/layer.tar" | cut -c1-64)" >"$here/config.json"
echo '[{"Config":"config.json","RepoTags":["localhost/pause:1"],"Layers":["layer.tar"]}]' >"$here/manifest.json"
tar -C "$here" -c manifest.json config.json layer.tar | "${ctr[@]}" images import - >/dev/null

await kubectl get --raw /readyz
start kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --service-account-private-key-file "$here/key.pem"
start kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false
start kubelet --kubeconfig "$KUBECONFIG" --config "$here/kubelet.yaml" --root-dir "$here/kubelet" --node-ip $node \
  --hostname-override node
start coredns -conf "$here/Corefile"
await kubectl wait --for condition=Ready node/node
await kubectl get serviceaccount default

# No CSI driver is packaged, so the default storage class has eight folders.
kubectl apply -f "$here/storage-class.yaml" >/dev/null
for number in $(seq 8); do
  mkdir "$here/volume-$number"
  sed "s/@NUMBER@/$number/" "$here/volume.yaml" | kubectl apply -f - >/dev/null
done
"$@"
