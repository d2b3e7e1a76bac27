#!/bin/bash
# Names everything that this machine lacks to be the testbed's guest (see docs/lustre.md).
set -euo pipefail

missing=()
for module in lnet ksocklnd lustre mdt ofd osd_ldiskfs; do
    modinfo $module >/dev/null 2>&1 || missing+=("the module $module for kernel $(uname -r)")
done
for program in mkfs.lustre mount.lustre lnetctl lctl lfs blkid ip ldd docker dockerd; do
    command -v $program >/dev/null || missing+=("the program $program")
done

if [ ${#missing[@]} -gt 0 ]; then
    printf 'it lacks %s\n' "${missing[@]}" >&2
    exit 2
fi
