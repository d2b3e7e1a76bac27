#!/bin/sh
# Installs programs from conda-forge under build/, each in a prefix of its own, and prints the
# path of each. NAME is both the package and its program; NAME=VERSION pins it.
set -eu

stop() {
    printf 'iorig: %s\n' "$1" >&2
    shift
    [ $# -eq 0 ] || printf '%s\n' "$@" >&2
    exit 2
}

[ $# -gt 0 ] || stop "usage: $0 NAME[=VERSION]..."
tools=$(cd "$(dirname "$0")/.." && pwd)/build/tools

find_installer() {
    for installer in micromamba mamba conda; do
        command -v "$installer" && return
    done
    stop "$1 comes from conda-forge, and neither micromamba nor conda is on the PATH." \
        "Install one of them (neither needs root) and try again:" \
        "    https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" \
        "    https://github.com/conda-forge/miniforge"
}

for package; do
    name=${package%%=*}
    case $package in
    '' | [!a-z0-9]* | *[!a-z0-9._=-]*) stop "'$package' is not of the form NAME or NAME=VERSION." ;;
    esac
    prefix=$tools/$(printf %s "$package" | tr '=' '-')
    # A conda prefix cannot be moved into place, so a marker tells a finished one from a broken one.
    if [ ! -e "$prefix/installed" ]; then
        installer=$(find_installer "$name")
        echo "Installing $package from conda-forge" >&2
        rm -rf "$prefix"
        mkdir -p "$tools"
        "$installer" create --yes --quiet --prefix "$prefix" \
            --override-channels --channel conda-forge "$package" >&2 ||
            stop "$installer could not install $package from conda-forge."
        [ -x "$prefix/bin/$name" ] || stop "the package $name has no program of that name."
        touch "$prefix/installed"
    fi
    echo "$prefix/bin/$name"
done
