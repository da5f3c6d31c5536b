#!/bin/sh
# npm runs this before it packs a checkout or installs one from git. It may count on no more than npm and Node 20.
set -eu
cd "$(dirname "$0")/.."

# For `npm install --global git+...`, npm prepares its temporary clone with an inner install that is global
# too. That leaves a link to the clone where the package is about to be unpacked, and then the clone is deleted.
case $PWD in
  */_cacache/tmp/git-clone*)
    target=$(npm root --global)/fleetward
    if [ -L "$target" ] && [ "$(cd "$target" && pwd -P)" = "$(pwd -P)" ]; then
      rm "$target"
      mkdir "$target"
    fi
    ;;
esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Only pnpm can read the lockfile, and the bundle must hold the versions that were tested.
if [ ! -d node_modules/.pnpm ]; then
  pnpm_version=$(sed -n 's/^pnpm_version=//p' scripts/toolchain.sh)
  npm install --global --loglevel=error --no-fund --prefix "$scratch" "pnpm@$pnpm_version" >&2
  registry=$(npm config get registry)
  rm -rf node_modules
  "$scratch/bin/pnpm" install --frozen-lockfile --ignore-scripts --registry "$registry" >&2
fi

node_modules/.bin/esbuild scripts/package.ts --bundle --packages=external --platform=node --format=esm \
  --target=node20 --log-level=warning >"$scratch/package.mjs"
# From standard input, its imports are looked up from this folder.
node --input-type=module <"$scratch/package.mjs"
