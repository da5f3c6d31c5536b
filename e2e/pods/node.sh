#!/usr/bin/env bash
# node.sh NAME ADDRESS SERVICE_RANGE
# Boots a one-node cluster from the files in FLEETWARD_PODS_DIR, and ends if one of its programs does.
set -euo pipefail
name=$1 address=$2 service_range=$3
cd "$FLEETWARD_PODS_DIR"

echo "$name" >/proc/sys/kernel/hostname
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
# No namespace covers these, so the kubelet is shown files that hold the values it wants.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp /run/sysctl.XXXXXX)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done
mount --make-rshared /

start() {
  "$@" >"$1.log" 2>&1 &
}

start etcd --data-dir=etcd --unsafe-no-fsync --logger=zap --log-level=warn \
  --listen-client-urls=http://127.0.0.1:2379 --advertise-client-urls=http://127.0.0.1:2379 \
  --listen-peer-urls=http://127.0.0.1:2380
start containerd --config=containerd.toml
start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$address" \
  --tls-cert-file=server.crt --tls-private-key-file=server.key --token-auth-file=tokens.csv \
  --authorization-mode=RBAC --service-cluster-ip-range="$service_range" \
  --kubelet-preferred-address-types=InternalIP --kubelet-client-certificate=server.crt --kubelet-client-key=server.key \
  --service-account-issuer=https://kubernetes.default.svc.cluster.local \
  --service-account-key-file=signing.key --service-account-signing-key-file=signing.key
until kubectl --kubeconfig=system.kubeconfig get --raw /readyz >/dev/null 2>&1; do sleep 0.5; done

start kube-controller-manager --kubeconfig=system.kubeconfig --secure-port=0 --leader-elect=false \
  --use-service-account-credentials --service-account-private-key-file=signing.key --root-ca-file=ca.crt \
  --flex-volume-plugin-dir=/var/lib/volume-plugins --kube-api-qps=500 --kube-api-burst=1000
start kube-scheduler --kubeconfig=system.kubeconfig --secure-port=0 --leader-elect=false
start kube-proxy --config=kube-proxy.json
start kubelet --config=kubelet.json --kubeconfig=system.kubeconfig --node-ip="$address"
wait -n
