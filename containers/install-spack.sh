#!/bin/sh
# Installs an environment in /opt/software, and leaves in /opt/iorig what running it needs.
set -eu
umask 022
cd /opt/iorig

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
# Where `iorig image build` binds the folder that `make mirror` filled.
if [ -d /mnt/spack-packages ]; then export IORIG_MIRROR=/mnt; fi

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

[ "$name" != builtin ] || use_system_packages
choose_lock
# Unlike RPATH, RUNPATH yields to LD_LIBRARY_PATH, by which the host's MPI can be bound in.
mkdir -p /etc/spack
echo 'config: {install_tree: {root: /opt/software}, shared_linking: {type: runpath}}' \
    >/etc/spack/config.yaml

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
chmod -R a+rX /opt/software /opt/iorig
