#!/bin/sh
# Installs programs from conda-forge under build/, each in a prefix of its own, and prints the
# path of each. NAME is both the package and its program; NAME=VERSION pins it.
set -eu

stop() {
    printf 'iorig: %s\n' "$1" >&2
    exit 2
}

[ $# -gt 0 ] || stop "usage: $0 NAME[=VERSION]..."
tools=$(cd "$(dirname "$0")/.." && pwd)/build/tools

for package; do
    name=${package%%=*}
    case $package in
    '' | [!a-z0-9]* | *[!a-z0-9._=-]*) stop "'$package' is not of the form NAME or NAME=VERSION." ;;
    esac
    prefix=$tools/$(printf %s "$package" | tr '=' '-')
    # A conda prefix cannot be moved into place, so a marker tells a finished one from a broken one.
    if [ ! -e "$prefix/installed" ]; then
        rm -rf "$prefix"
        sh "$(dirname "$0")/conda-create.sh" "$prefix" "$package"
        [ -x "$prefix/bin/$name" ] || stop "the package $name has no program of that name."
        touch "$prefix/installed"
    fi
    echo "$prefix/bin/$name"
done
