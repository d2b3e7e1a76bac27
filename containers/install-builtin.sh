#!/bin/sh
# Installs iorig in /opt/view, then removes all that only building it needed.
set -eu
umask 022
cd /opt/iorig

# /tmp is the host's.
export TMPDIR=/var/cache/iorig DEBIAN_FRONTEND=noninteractive
mkdir -p "$TMPDIR"
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/iorig

base=$(apt-mark showmanual)
scripts/install-packages.sh build
update-ca-certificates

python3 -m venv --without-pip /opt/view
# The Python libraries are wheels, since Debian's bring far more with them.
pip=$(echo /usr/share/python-wheels/pip-*.whl)/pip
PIP_CERT=/etc/ssl/certs/ca-certificates.crt PIP_NO_CACHE_DIR=1 CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
    /opt/view/bin/python "$pip" install --quiet --no-compile .
find /opt/view -name tests -prune -exec rm -r {} +
# An image is read-only, so Python cannot compile later. This covers the modules that are used.
MPLCONFIGDIR=$TMPDIR /opt/view/bin/python -c \
    'import iorig.cli.run, iorig.cli.job, iorig.report.formats.html, iorig.report.draw'
/opt/view/bin/python -m compileall -q -x /_tree/ /opt/view/lib/*/site-packages/iorig

apt-mark showmanual | xargs apt-mark auto >/dev/null
{ echo "$base" jube; cat containers/runtime-packages.txt; } | xargs apt-mark manual >/dev/null
apt-get autoremove --purge -y -qq \
    -o APT::AutoRemove::RecommendsImportant=false -o APT::AutoRemove::SuggestsImportant=false

# For a recipe that preloads one of iorig's libraries by name.
echo /opt/view/lib >/etc/ld.so.conf.d/iorig.conf
ldconfig

find . -mindepth 1 -maxdepth 1 ! -name containers ! -name LICENSE -exec rm -r {} +
rm -r "$TMPDIR"
unset TMPDIR
sh containers/tidy.sh
