#!/bin/sh
# Copies the checkout, which is the working directory, into an image under construction.
# %files would follow the links of an environment's view, and copy a whole installed stack.
set -eu

root=$1
mkdir -p "$root/opt/iorig" "$root/usr/local/share/ca-certificates"
tar --create --exclude=__pycache__ --exclude=.spack-env --exclude=build --exclude='*.sif' \
    CMakeLists.txt LICENSE README.md pyproject.toml \
    containers environments native recipes scripts sites slurm-testbed spack-repo src |
    tar --extract --no-same-owner --directory "$root/opt/iorig"
chmod -R a+rX "$root/opt/iorig"

# For downloads through a proxy. The finished image does not keep them.
if [ -d /usr/local/share/ca-certificates ]; then
    cp -RL /usr/local/share/ca-certificates/. "$root/usr/local/share/ca-certificates"
fi
