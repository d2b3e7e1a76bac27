#!/bin/sh
# Builds whatever of an environment the mirror IORIG_MIRROR lacks, and adds it as signed binaries.
set -eu

stop() {
    printf 'iorig: %s\n' "$1" >&2
    exit 2
}

[ $# -eq 1 ] || stop "usage: IORIG_MIRROR=FOLDER $0 ENVIRONMENT"
top=$(cd "$(dirname "$0")/.." && pwd -P)
environment=$top/environments/$1
[ -f "$environment/spack.yaml" ] || stop "there is no environment '$1' in $top/environments."
[ -d "${IORIG_MIRROR:-/nonexistent}/spack-packages" ] ||
    stop "set IORIG_MIRROR to a folder that \`make mirror\` has filled."
IORIG_MIRROR=$(cd "$IORIG_MIRROR" && pwd -P)
binaries=$IORIG_MIRROR/binaries
[ -w "$binaries" ] || { [ ! -e "$binaries" ] && [ -w "$IORIG_MIRROR" ]; } ||
    stop "you may not write to $binaries."
command -v spack >/dev/null || stop "spack is not on the PATH. See docs/how-to/spack.md."

# Outside the environment, Spack would download its default recipes.
spack() {
    command spack --env-dir "$environment" "$@"
}

keyring=${SPACK_GNUPGHOME:-$(spack python -c 'import spack.paths; print(spack.paths.gpg_path)')}
keyring=$(realpath -m "$keyring")
for shared in "$IORIG_MIRROR" "$top"; do
    case $keyring/ in "$shared"/*)
        stop "the secret key would lie in $keyring, and be passed on with $shared. Set SPACK_GNUPGHOME to a folder outside it."
        ;;
    esac
done

signing_keys() {
    spack python -c 'import spack.util.gpg; print(*spack.util.gpg.signing_keys())'
}
key=$(signing_keys)
case $key in
"")
    spack gpg create "iorig binaries" iorig@mirror.invalid >&2
    key=$(signing_keys)
    ;;
*" "*) stop "$keyring holds several secret keys. Set SPACK_GNUPGHOME to a keyring with one or none." ;;
esac

# A path inside a binary can be shortened but not lengthened, so the build has a store of its own
# with a long name. It is kept, so that an interrupted build goes on where it stopped.
scope=$top/build/spack-binaries
mkdir -p "$scope" "$binaries"
echo "config: {install_tree: {root: \"$scope/store\", padded_length: 128}}" >"$scope/config.yaml"
echo 'upstreams:: {}' >"$scope/upstreams.yaml"
echo 'view: false' >"$scope/view.yaml"
padded() {
    spack --config-scope "$scope" "$@" >&2
}

padded concretize
# What was built before a failure is added too, since it may have taken hours.
built=true
padded install --show-log-on-error || built=false
padded buildcache push --key "$key" --allow-missing --update-index "$binaries"
$built || stop "the build failed for the reason above. The mirror has what was built before that."

cat <<END
$binaries holds $1. What was added is signed with the key
    $key
Tell that to those who install from it. With IORIG_MIRROR set, they run:
    spack env activate environments/$1
    spack buildcache keys --install --trust
    spack install --use-buildcache only
END
