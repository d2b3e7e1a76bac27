#!/bin/sh
# Downloads PDI 0.5.1 and records its checksum, against which Spack checks every later download.
set -eu

top=$(cd "$(dirname "$0")/.." && pwd)
record=$top/spack-repo/spack_repo/iorig/packages/pdi/pdi-0.5.1.sha256

stop() {
    printf 'iorig: %s\n' "$1" >&2
    exit 2
}

command -v spack >/dev/null || stop "spack is not on the PATH. See docs/spack.md."
[ ! -e "$record" ] || stop "a checksum is recorded already. To take a new one, delete $record."

checksum=$(spack -e "$top/environments/eocoe2" checksum --batch pdi 0.5.1 |
    sed -n 's/.*version("0\.5\.1", sha256="\([0-9a-f]\{64\}\)".*/\1/p')
[ -n "$checksum" ] || stop "PDI 0.5.1 could not be downloaded, so nothing was recorded."

echo "$checksum" >"$record"
echo "Recorded $checksum in $record. Commit it, and run \`spack concretize --force\`."
