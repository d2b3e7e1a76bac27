#!/bin/sh
# Downloads PDI 0.5.1 and records its checksum, against which Spack checks every later download.
#
#   pin-pdi.sh [URL...]
#
# The first address that answers is taken. With none, they are the recipe's own and then GitHub's.
set -eu

top=$(cd "$(dirname "$0")/.." && pwd)
record=$top/spack-repo/spack_repo/iorig/packages/pdi/pdi-0.5.1.sha256

stop() {
    printf 'iorig: %s\n' "$1" >&2
    exit 2
}

command -v spack >/dev/null || stop "spack is not on the PATH. See docs/how-to/spack.md."
[ ! -e "$record" ] || stop "a checksum is recorded already. To take a new one, delete $record."

[ $# -gt 0 ] || set -- "" https://github.com/pdidev/pdi/archive/refs/tags/0.5.1.tar.gz

for url; do
    checksum=$(spack -e "$top/environments/eocoe2" \
        ${url:+--config "packages:pdi:package_attributes:url:'$url'"} checksum --batch pdi 0.5.1 |
        sed -n 's/.*version("0\.5\.1", sha256="\([0-9a-f]\{64\}\)".*/\1/p')
    [ -n "$checksum" ] || continue
    echo "$checksum${url:+ $url}" >"$record"
    echo "Recorded $checksum in $record. Commit it, and run \`spack concretize --force\`."
    exit
done
stop "PDI 0.5.1 could not be downloaded, so nothing was recorded."
