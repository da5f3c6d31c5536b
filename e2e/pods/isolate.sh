#!/usr/bin/env bash
# isolate.sh CGROUP... -- COMMAND...
# The first process of new mount, network and process namespaces. It hides the host's state from COMMAND, and
# makes the given cgroups the only ones that COMMAND can see.
set -euo pipefail
[ $$ = 1 ] || {
  echo "error: this script must not run on the host; use make test-pods" >&2
  exit 1
}

while [ "$1" != -- ]; do
  for setting in cpuset.cpus cpuset.mems; do
    # A new cpuset is empty in cgroup v1, and takes no process until it is filled.
    if [ -f "$1/tasks" ] && [ -f "$1/$setting" ]; then cat "$1/../$setting" >"$1/$setting"; fi
  done
  echo $$ >"$1/cgroup.procs"
  shift
done
shift

if [ -z "${in_cgroup_namespace:-}" ]; then in_cgroup_namespace=1 exec unshare --cgroup "$0" -- "$@"; fi
unset in_cgroup_namespace

# First, since mount keeps notes in /run.
mount --no-mtab -t tmpfs tmpfs /run
umount --lazy /sys
mount -t sysfs sysfs /sys
mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
while IFS=: read -r _ controllers _; do
  [ -n "$controllers" ] || continue
  hierarchy=/sys/fs/cgroup/${controllers#name=}
  mkdir "$hierarchy"
  mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$hierarchy"
done </proc/self/cgroup

for folder in /var/lib /var/log /var/tmp; do
  mkdir -p "$FLEETWARD_PODS_DIR$folder"
  mount --bind "$FLEETWARD_PODS_DIR$folder" "$folder"
done
ip link set lo up

# Not by exec: the first process has to collect orphans.
"$@" &
wait $!
