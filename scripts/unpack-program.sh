#!/usr/bin/env bash
# Usage: unpack-program.sh NAME [PACKAGE]
# Unless the program is on the PATH, unpacks the Debian package of the same name into the tool cache, and links the
# program into .tools. That needs no root, and starts no service as installing would. PACKAGE is the one that has the
# program on a release without that name.
set -euo pipefail
name=$1
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
cache=${FLEETWARD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fleetward}

if [ -x "$tools/$name" ] || command -v "$name" >/dev/null; then exit; fi

fail() {
  echo "error: these tests need $name, and $1; put it on the PATH" >&2
  exit 1
}

mkdir -p "$cache" "$tools"
home=$(cd "$cache" && pwd)/$name
if [ ! -x "$home/$name" ]; then
  command -v apt-get >/dev/null || fail "only apt-get can fetch it"
  echo "Fetching $name" >&2
  mkdir -p "$home"
  draft=$(mktemp -d "$home/draft.XXXXXX")
  trap 'rm -rf "$draft"' EXIT
  cd "$draft"
  # Package lists of its own, since the system's may be missing or stale and only root can update them.
  mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::State::Lists=$draft/lists" -o "Dir::Cache=$draft" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update || fail "apt-get could not read the package lists"
  "${apt[@]}" download "$name" 2>/dev/null || "${apt[@]}" download "${2:-$name}" || fail "apt-get could not download it"
  dpkg-deb --extract ./*.deb files
  mv "files/usr/bin/$name" "$home/$name"
fi
ln -sfn "$home/$name" "$tools/$name"
