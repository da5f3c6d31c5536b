#!/usr/bin/env bash
# Runs the tests of this folder in the Chromium on the PATH. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v chromium >/dev/null; then
  if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "error: make test-dashboard needs chromium on the PATH; install it, as with 'sudo apt-get install chromium'" >&2
    exit 1
  fi
  apt-get update --quiet
  DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends --no-remove \
    chromium fonts-liberation
fi

CHROMIUM=$(command -v chromium) exec vitest run --config e2e/dashboard/vitest.config.ts "$@"
