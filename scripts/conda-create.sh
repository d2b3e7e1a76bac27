#!/bin/sh
# Makes a new prefix of conda-forge's packages: conda-create.sh PREFIX PACKAGE...
set -eu

stop() {
    printf 'iorig: %s\n' "$1" >&2
    shift
    [ $# -eq 0 ] || printf '%s\n' "$@" >&2
    exit 2
}

[ $# -ge 2 ] || stop "usage: $0 PREFIX PACKAGE..."
prefix=$1
shift

installer=$(command -v micromamba || command -v mamba || command -v conda) ||
    stop "${1%%=*} comes from conda-forge, and neither micromamba nor conda is on the PATH." \
        "Install one of them (neither needs root) and try again:" \
        "    https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" \
        "    https://github.com/conda-forge/miniforge"

echo "Installing $1 from conda-forge" >&2
mkdir -p "$(dirname "$prefix")"
"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
    stop "$installer could not install $1 from conda-forge."
