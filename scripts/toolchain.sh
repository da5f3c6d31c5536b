#!/usr/bin/env bash
# Installs Node, pnpm and the dependencies, then hands over to TypeScript for the Kubernetes tools.
# Everything ends up linked in .tools. Nothing needs root, and a second run does no work.
set -euo pipefail
cd "$(dirname "$0")/.."

node_version=24.16.0
pnpm_version=12.30.1
cache=${FLEETWARD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fleetward}
tools=$PWD/.tools

mkdir -p "$cache" "$tools"
cache=$(cd "$cache" && pwd)
unfinished=
trap 'if [ -n "$unfinished" ]; then rm -rf "$unfinished"; fi' EXIT

fail() {
  echo "error: $1" >&2
  exit 1
}

has_version() {
  local reported
  reported=$("$1" --version 2>/dev/null) && [ "${reported#v}" = "$2" ]
}

fetch_node() {
  local manager
  for manager in micromamba mamba conda; do
    command -v "$manager" >/dev/null || continue
    "$manager" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "nodejs==$node_version"
    return
  done
  scripts/download-node.sh "$node_version" "$1"
}

fetch_pnpm() {
  local beside_node
  beside_node=$(node -p 'path.dirname(process.execPath)')
  PATH=$beside_node:$PATH npm install --global --loglevel=error --no-fund --prefix "$1" "pnpm@$pnpm_version" >&2
}

# Links program $1 at version $2 into .tools: from PATH, from the cache, or newly fetched by function $3.
provide() {
  local name=$1 version=$2 fetch=$3 home=$cache/$1-$2 candidate
  if has_version "$tools/$name" "$version"; then return; fi
  while IFS= read -r candidate; do
    if [[ $candidate == /* ]] && has_version "$candidate" "$version"; then
      ln -sfn "$candidate" "$tools/$name"
      return
    fi
  done < <(type -ap "$name")
  if ! has_version "$home/bin/$name" "$version"; then
    echo "Fetching $name $version" >&2
    # An installation cannot be moved, so it gets a folder of its own and a link publishes it when whole.
    unfinished=$home.$$.$RANDOM
    "$fetch" "$unfinished"
    has_version "$unfinished/bin/$name" "$version" || fail "the fetched $name $version does not run on this machine"
    ln -sfn "$unfinished" "$home"
    unfinished=
  fi
  ln -sfn "$home/bin/$name" "$tools/$name"
}

provide node "$node_version" fetch_node
PATH=$tools:$PATH
provide pnpm "$pnpm_version" fetch_pnpm

stamp=node_modules/.fleetward-installed
wanted=$(cat pnpm-lock.yaml pnpm-workspace.yaml package.json packages/*/package.json e2e/package.json | cksum)
if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
  pnpm install --frozen-lockfile --ignore-scripts >&2
  echo "$wanted" >"$stamp"
fi

node scripts/link-tools.ts "$tools"
