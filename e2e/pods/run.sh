#!/usr/bin/env bash
# Runs the tests of this folder in network, mount and process namespaces of their own. They can reach nothing
# outside, and the kernel ends every process, mount and link when they finish. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../.."

fail() {
  echo "error: $1" >&2
  exit 1
}

[ "$(id -u)" = 0 ] || fail "make test-pods runs kubelets, so it needs root; make test does not"
command -v apt-get >/dev/null || fail "make test-pods installs Debian packages; run it on Debian"
[ -d /sys/fs/cgroup/memory ] ||
  fail "make test-pods needs cgroup v1; use a machine booted with systemd.unified_cgroup_hierarchy=0"

missing=()
for package in buildah conntrack containerd containernetworking-plugins iproute2 iptables nftables runc; do
  [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
    missing+=("$package")
done
if [ ${#missing[@]} -gt 0 ]; then
  apt-get update --quiet
  DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends --no-remove "${missing[@]}"
fi

# Only the scratch folder and the cgroups outlive the namespaces.
scratch=$(mktemp -d /tmp/fleetward-pods.XXXXXX)
cgroups=()
tests=
clean_up() {
  local cgroup tries
  trap '' INT TERM HUP
  if [ -n "$tests" ]; then
    kill -KILL "$tests" 2>/dev/null || true
    wait "$tests" 2>/dev/null || true
  fi
  for cgroup in "${cgroups[@]}"; do
    # A cgroup stays busy until its last process has gone.
    for ((tries = 0; tries < 300; tries++)); do
      find "$cgroup" -depth -type d -delete 2>/dev/null && break
      sleep 0.1
    done
  done
  rm -rf "$scratch"
  for cgroup in "${cgroups[@]}"; do
    [ ! -d "$cgroup" ] || fail "the cgroup $cgroup is still busy; remove it with rmdir"
  done
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

node e2e/pods/link-tools.ts "$scratch/bin"

# Children of the caller's cgroups, so that its limits still hold.
while IFS=: read -r _ controllers path; do
  hierarchy=/sys/fs/cgroup/${controllers#name=}
  [ -n "$controllers" ] || hierarchy=/sys/fs/cgroup/unified
  [ -d "$hierarchy" ] || continue
  cgroup=$hierarchy${path%/}/${scratch##*/}
  mkdir "$cgroup"
  cgroups+=("$cgroup")
done </proc/self/cgroup

export FLEETWARD_PODS_DIR=$scratch PATH=$scratch/bin:$PATH:/usr/sbin:/sbin
unshare --net --mount --pid --fork --kill-child --mount-proc \
  e2e/pods/isolate.sh "${cgroups[@]}" -- vitest run --config e2e/pods/vitest.config.ts "$@" &
tests=$!
status=0
wait "$tests" || status=$?
tests=
exit "$status"
