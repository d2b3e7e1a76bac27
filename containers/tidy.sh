#!/bin/sh
# The last step of every image: removes caches, and the build host's certificate authorities.
set -eu

rm -rf /usr/local/share/ca-certificates/*
if command -v update-ca-certificates >/dev/null; then
    update-ca-certificates --fresh >/dev/null
fi
apt-get clean
rm -rf /var/lib/apt/lists/* /usr/share/man/* /usr/share/locale/*
