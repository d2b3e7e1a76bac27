#!/bin/sh
# Installs an environment in /opt/software, and leaves in this copy of the checkout only what
# running it needs. A mirror in /mnt is used, and with PUSH=yes it gains what had to be built.
set -eu
umask 022
cd "$(dirname "$0")/.."
if [ ! -d /opt/site ] || [ -e .git ]; then
    echo "iorig: this script deletes the checkout around it, and is only for image builds" >&2
    exit 2
fi

# Unlike RPATH, RUNPATH yields to LD_LIBRARY_PATH, by which the host's MPI can be bound in.
linking=${LINKING:-runpath}
push=${PUSH:-no}

name=$1
environment=$PWD/environments/$name
[ -f "$environment/spack.yaml" ] || {
    echo "iorig: there is no environment '$name'" >&2
    exit 2
}

# /tmp is the host's.
export TMPDIR=/var/cache/iorig PATH="/opt/spack/bin:$PATH" IORIG_SITE=/opt/site
mkdir -p "$TMPDIR"
if command -v update-ca-certificates >/dev/null; then update-ca-certificates; fi

# A key that is made here signs this one build, and is destroyed with this folder.
export SPACK_GNUPGHOME="$TMPDIR/keyring"
trap 'rm -rf "$SPACK_GNUPGHOME"' EXIT

# `builtin` takes MPI, HDF5 and Python from the system, whichever release that is.
use_system_packages() {
    scripts/install-packages.sh build spack
    cp containers/runtime-packages.txt system-packages.txt
    [ ! -d "$IORIG_SITE/system" ] || return 0
    mkdir "$IORIG_SITE/system"
    echo packages: >"$IORIG_SITE/system/packages.yaml"
    while read -r package debian variants; do
        version=$(dpkg-query -W -f '${source:Upstream-Version}' "$debian" | sed 's/[^0-9.].*//')
        echo "  $package: {externals: [{spec: $package@$version $variants, prefix: /usr}]}"
    done >>"$IORIG_SITE/system/packages.yaml" <<END
openmpi openmpi-bin
hdf5 libhdf5-openmpi-dev +mpi
parallel-netcdf libpnetcdf-dev
libyaml libyaml-dev
python python3
cmake cmake
git git
gmake make
pkgconf pkgconf
END
}

# A lock holds the system that it was made on, so the checkout's own serves only on that one.
choose_lock() {
    lock=$environment/spack.lock
    if [ -f "$IORIG_SITE/$name.lock" ]; then
        echo "Installing from the site's $name.lock"
        cp "$IORIG_SITE/$name.lock" "$lock"
    elif [ -f "$lock" ] && grep -Eq "\"platform_os\": ?\"$(spack arch --operating-system)\"" "$lock"; then
        echo "Installing from environments/$name/spack.lock"
    else
        echo "There is no lock for this system, so Spack concretizes $name"
        rm -f "$lock"
    fi
}

use_mirror() {
    # Spack's hashes do not tell the two kinds of linking apart, so each has a folder.
    binaries=/mnt/binaries
    [ "$linking" = rpath ] || binaries=/mnt/binaries-$linking
    [ "$push" != yes ] || mkdir -p "$binaries"
    export IORIG_MIRROR="$TMPDIR/mirror"
    mkdir "$IORIG_MIRROR"
    ln -s /mnt/sources /mnt/spack-packages "$IORIG_MIRROR"
    [ -d "$binaries" ] || return 0
    ln -s "$binaries" "$IORIG_MIRROR/binaries"
    # This build runs the mirror's recipes as root, so its keys add nothing to what is trusted.
    yes | spack --env-dir "$environment" buildcache keys --install --trust
}

[ "$name" != builtin ] || use_system_packages
choose_lock
mkdir -p /etc/spack
echo "config: {install_tree: {root: /opt/software}, shared_linking: {type: $linking}}" \
    >/etc/spack/config.yaml

[ "$push" != yes ] || [ -d /mnt/spack-packages ] || scripts/spack-mirror.sh "$name" /mnt >/dev/null
[ ! -d /mnt/spack-packages ] || use_mirror
spack --env-dir "$environment" concretize
# This refuses a lock that is older than the checkout, whose binaries would hold an older iorig.
spack --env-dir "$environment" stage iorig
[ "$push" != yes ] || scripts/spack-binaries.sh "$name" >/dev/null
spack --env-dir "$environment" install --fail-fast --show-log-on-error
spack --env-dir "$environment" gc --yes-to-all

PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    /opt/spack/bin/spack env activate --sh "$environment" >"$TMPDIR/activate.sh"
grep '^export ' "$TMPDIR/activate.sh" >activate.sh

mv "$environment" "$TMPDIR/kept"
find . -mindepth 1 -maxdepth 1 \
    ! -name containers ! -name LICENSE ! -name activate.sh ! -name system-packages.txt -exec rm -r {} +
mkdir environments
mv "$TMPDIR/kept" "$environment"
chmod -R a+rX /opt/software .
