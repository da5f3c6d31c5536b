#!/usr/bin/env bash
# A tour of Fleetward on a sandbox that lasts as long as this script. Each claim that it narrates is checked.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$PWD/bin:$PATH
scratch=$(mktemp -d "${TMPDIR:-/tmp}/fleetward-demo.XXXXXX")
sandbox=$scratch/sandbox
guard=fleetward-member-managed
export KUBECACHEDIR=$scratch/cache

clean_up() {
  trap '' INT TERM HUP PIPE
  if [ -e "$sandbox/state" ]; then fleetward sandbox down --dir "$sandbox" >/dev/null; fi
  rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP PIPE

step=0
say() {
  step=$((step + 1))
  printf '\n== %d. %s\n' "$step" "$1"
}

fail() {
  echo "error: the demo went wrong: $1" >&2
  exit 1
}

# Runs a command against one cluster.
quietly_on() {
  KUBECONFIG=$sandbox/$1.kubeconfig "${@:2}"
}

# The same, after showing the command as a user would type it.
on() {
  printf '\n%s$ %s\n' "$1" "${*:2}"
  quietly_on "$@"
}

expect_image() {
  local image
  image=$(quietly_on "$1" kubectl -n shop get deployment web -o 'jsonpath={.spec.template.spec.containers[0].image}')
  [ "$image" = "$2" ] || fail "$1 has the image $image, not $2"
}

say "Start a hub and two members"
echo "Each gets a real Kubernetes API server and controller manager. Nodes are simulated: they mark pods"
echo "Ready without running them. Helm installs the agents, and each member joins with a one-time token."
echo
fleetward sandbox up --members 2 --dir "$sandbox" >/dev/null
on hub fleetward member list
on member-1 helm list --namespace fleetward-member

say "Place an application on every member"
echo "These are ordinary objects on the hub, and one Placement that says where they go."
on hub kubectl apply -f examples/shop/app.yaml -f examples/shop/placement.yaml
on hub fleetward status shop -n shop --wait
for member in member-1 member-2; do
  on "$member" kubectl -n shop get deployment,service
done

say "Try to edit it by hand on a member"
echo "The member's guard, an admission policy, refuses even a cluster admin."
if on member-1 kubectl -n shop set image deployment/web web=nginx:edited 2>"$scratch/refusal"; then
  fail "the edit was let through"
fi
cat "$scratch/refusal"
grep -q "$guard" "$scratch/refusal" || fail "the edit failed, but not because of the guard"
expect_image member-1 nginx:1.27

say "Change it on the hub instead"
on hub kubectl -n shop set image deployment/web web=nginx:1.28
on hub fleetward status shop -n shop --wait
for member in member-1 member-2; do
  on "$member" kubectl -n shop get deployment web -o wide
  expect_image "$member" nginx:1.28
done

say "Have member-2 leave the fleet"
on member-2 fleetward member leave --yes
on hub fleetward member list
echo
echo "Its guard is gone. Its workload is still there, and is its own to edit."
on member-2 kubectl get validatingadmissionpolicies,validatingadmissionpolicybindings
left=$(quietly_on member-2 kubectl get "validatingadmissionpolicy/$guard" "validatingadmissionpolicybinding/$guard" \
  --ignore-not-found -o name)
[ -z "$left" ] || fail "member-2 still has its guard"
on member-2 kubectl -n shop get deployment web
quietly_on member-2 kubectl -n shop wait deployment/web --for=condition=Available >/dev/null
on member-2 kubectl -n shop set image deployment/web web=nginx:edited

say "Clean up"
fleetward sandbox down --dir "$sandbox"
cat <<'TEXT'

To explore a fleet of your own:

  bin/fleetward sandbox up
  . .sandbox/env
  export KUBECONFIG=$PWD/.sandbox/hub.kubeconfig
  kubectl apply -f examples/shop
  fleetward status shop -n shop --wait
  fleetward sandbox down
TEXT
