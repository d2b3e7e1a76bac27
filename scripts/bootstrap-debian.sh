#!/bin/sh
# Makes a minimal Debian root file system from a package mirror, as a base for images where no
# image registry can be reached.
#
#   bootstrap-debian.sh TARGET [PACKAGE...]
#
# TARGET is a new folder, a *.tar file, or - for a tar stream. IORIG_DEBIAN_MIRROR names a mirror,
# and IORIG_DEBIAN_SUITE another release than bookworm.
set -eu

[ $# -ge 1 ] || {
    echo "usage: $0 TARGET [PACKAGE...]" >&2
    exit 2
}
target=$1
shift

command -v mmdebstrap >/dev/null || {
    echo "iorig: making a base image needs mmdebstrap. Run: sudo apt-get install mmdebstrap debian-archive-keyring" >&2
    exit 2
}

# A machine that reaches no registry is usually behind a proxy, so the base trusts the
# certificate authorities that this machine's administrator has added.
authorities=/usr/local/share/ca-certificates
trust="if [ -d $authorities ]; then cp -RL $authorities/. \"\$1$authorities\"; fi"

# shellcheck disable=SC2016 # mmdebstrap gives each hook the new root as $1
exec mmdebstrap --quiet --variant=apt --include="ca-certificates $*" \
    --dpkgopt='force-unsafe-io' \
    --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-include=/usr/share/doc/*/copyright' \
    --aptopt='Acquire::Languages "none"' \
    --customize-hook="$trust" \
    --customize-hook='chroot "$1" update-ca-certificates >/dev/null' \
    "${IORIG_DEBIAN_SUITE:-bookworm}" "$target" ${IORIG_DEBIAN_MIRROR:+"$IORIG_DEBIAN_MIRROR"}
