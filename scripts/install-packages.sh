#!/bin/sh
# Installs whichever packages of scripts/debian/GROUP.txt are missing, or lists them and stops.
set -eu

wanted=$(for group; do sed '/^#/d' "$(dirname "$0")/debian/$group.txt"; done | xargs)

stop() {
    printf 'iorig: %s\n' "$1" >&2
    shift
    printf '%s\n' "$@" >&2
    exit 2
}

absent() {
    for package in $wanted; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            echo "$package"
    done | xargs
}

[ -z "${IORIG_OWN_PACKAGES:-}" ] || exit 0

command -v apt-get >/dev/null ||
    stop "this system has no apt, so nothing was installed. Install its equivalents of" \
        "    $wanted" "and run make again with IORIG_OWN_PACKAGES=1."

missing=$(absent)
[ -n "$missing" ] || exit 0

[ "$(id -u)" -eq 0 ] ||
    stop "packages are missing, and installing them needs root. Run" \
        "    sudo apt-get update && sudo apt-get install --no-install-recommends $missing" \
        "and then make again."

# One unreachable third-party source must not stop us: the install fails if ours is the one.
apt-get update -qq || true
# Twice, since apt may remove a backport of one package to make room for another.
for _ in 1 2; do
    echo "Installing $missing" >&2
    # shellcheck disable=SC2086 # a list of package names
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >&2
    missing=$(absent)
    [ -n "$missing" ] || exit 0
done
stop "apt does not keep these beside the other packages:" "    $missing"
