#!/bin/sh
# Provides ADIOS2 for the built-in engine: the distribution's where it has one, or else
# conda-forge's, in build/tools/adios2.
set -eu

scripts=$(cd "$(dirname "$0")" && pwd)
tools=$(dirname "$scripts")/build/tools

[ -z "${IORIG_OWN_PACKAGES:-}" ] || exit 0
if apt-cache show libadios2-mpi-c-dev >/dev/null 2>&1; then
    exec "$scripts/install-packages.sh" adios2
fi
[ ! -d "$tools/adios2" ] || exit 0

mkdir -p "$tools"
work=$(mktemp -d "$tools/partial.XXXXXX")
trap 'rm -rf "$work"' EXIT
"$scripts/conda-adios2.sh" >"$work/tar"
tar -C "$work" -xf "$work/tar"
mv "$work/adios2" "$tools"
