#!/bin/sh
# Gathers all that an environment needs into a folder, for a cluster with no internet.
# Running it again, for the same or another environment, adds to the folder.
set -eu

stop() {
    printf 'iorig: %s\n' "$1" >&2
    exit 2
}

[ $# -eq 2 ] || stop "usage: $0 ENVIRONMENT FOLDER"
[ -z "${IORIG_MIRROR:-}" ] || stop "IORIG_MIRROR turns downloads off. Unset it to fill a mirror."

environments=$(cd "$(dirname "$0")/../environments" && pwd)
environment=$environments/$1
[ -f "$environment/spack.yaml" ] || stop "no environment '$1'. Choose from: $(
    for each in "$environments"/*/spack.yaml; do basename "$(dirname "$each")"; done | xargs
)."
command -v spack >/dev/null || stop "spack is not on the PATH. See docs/how-to/spack.md."
mkdir -p "$2"
mirror=$(cd "$2" && pwd)

# A lock that exists is kept, so one brought from the cluster decides what is gathered.
spack -e "$environment" concretize >&2
spack -e "$environment" mirror create --all --directory "$mirror/sources" >&2

recipes=$(spack -e "$environment" location --repo builtin)
copy=$mirror/spack-packages/repos/spack_repo
rm -rf "$copy"
mkdir -p "$copy"
cp -Rp "$recipes/." "$copy/builtin"

echo "Copy $mirror to the cluster, and set IORIG_MIRROR to its absolute path there."
