#!/bin/sh
# Gives an installed PyDarshan its C library, if it has none: complete-pydarshan.sh PYTHON
#
# Only its wheels hold the library, and there is none for Python 3.13. The library does not depend
# on Python, so that of another wheel of the same release serves.
set -eu

python=$1
! "$python" -c 'import darshan.backend.cffi_backend' 2>/dev/null || exit 0

version=$("$python" -c 'from importlib.metadata import version; print(version("darshan"))')
packages=$("$python" -c 'from importlib.metadata import distribution as d; print(d("darshan").locate_file(""))')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$python" -m pip install --quiet --no-deps --no-compile --only-binary :all: --python-version 3.11 \
    --target "$work" "darshan==$version"
cp -R "$work/darshan.libs" "$packages"
