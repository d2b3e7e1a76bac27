#!/bin/bash
# Names everything that this machine lacks to be the testbed's guest (see docs/how-to/lustre.md).
set -euo pipefail

docker_uses_apparmor() {
    systemctl start docker 2>/dev/null &&
        [[ $(docker info --format '{{.SecurityOptions}}' 2>/dev/null) == *name=apparmor* ]]
}

missing=()
for module in lnet ksocklnd lustre mdt ofd osd_ldiskfs; do
    modinfo $module >/dev/null 2>&1 || missing+=("the module $module for kernel $(uname -r)")
done
for program in mkfs.lustre mount.lustre lnetctl lctl lfs blkid ip ldd docker dockerd; do
    command -v $program >/dev/null || missing+=("the program $program")
done
# Some engines use AppArmor because the kernel has it, and then cannot start a container without this.
if ! command -v apparmor_parser >/dev/null && docker_uses_apparmor; then
    missing+=("the program apparmor_parser, though its Docker uses AppArmor")
fi

if [ ${#missing[@]} -gt 0 ]; then
    printf 'it lacks %s\n' "${missing[@]}" >&2
    exit 2
fi
