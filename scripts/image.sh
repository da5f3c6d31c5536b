#!/usr/bin/env bash
# Builds the image. IMAGE names it, BASE replaces the Node image, and BUILDER picks the program.
# Arguments go to the builder.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "error: $1" >&2
  exit 1
}

first_builder() {
  local builder
  # `info` also tells a Docker client that has no engine from one that can build.
  for builder in docker podman buildah; do
    if "$builder" info >/dev/null 2>&1; then
      echo "$builder"
      return
    fi
  done
  fail "no image builder works here; start Docker, or install Podman or Buildah"
}

builder=${BUILDER:-$(first_builder)}
command -v "$builder" >/dev/null || fail "$builder is not installed; set BUILDER to docker, podman or buildah"
version=$(sed -n 's/^appVersion: *//p' charts/hub/Chart.yaml | tr -d '"\r')
exec "$builder" build --tag "${IMAGE:-fleetward:$version}" ${BASE:+--build-arg "BASE=$BASE"} "$@" .
