#!/bin/bash
# A throw-away Lustre file system on one machine: any Linux with the server and client modules.
set -euo pipefail

FSNAME=iorig
TARGETS=/mnt/target
CLIENTS=/mnt/client
FILE_KIB=$((4 * 1024 * 1024))
WAIT_S=600

usage() {
    cat >&2 <<END
usage: ${0##*/} up CLIENTS MDT OST...
       ${0##*/} down

up formats the targets, mounts them, and mounts CLIENTS clients at $CLIENTS/0, 1...
A target is a blank block device, or the name of a sparse file to create.
Run again, it keeps what is mounted and adds the rest.
END
    exit 2
}

fail() {
    echo "${0##*/}: $*" >&2
    exit 2
}

is_mounted() {
    grep -q " $1 lustre " /proc/mounts
}

# Formatting loses nothing but an earlier file system of this script's.
require_expendable() {
    if [ ! -e "$1" ]; then
        [[ $1 != /dev/* ]] || fail "there is no device $1."
        return
    fi
    [ -b "$1" ] || [ -f "$1" ] || fail "$1 is neither a block device nor a file."
    case $(blkid -p -o value -s LABEL "$1") in
    "$FSNAME"[-:=]MDT* | "$FSNAME"[-:=]OST*) return ;;
    esac
    if [ -n "$(blkid -p "$1")" ] || [ "$(head -c 1M "$1" | tr -d '\0' | wc -c)" -gt 0 ]; then
        fail "$1 holds data, so nothing was formatted. Name a blank device or a new file."
    fi
}

start_network() {
    modprobe lnet
    lnetctl lnet configure
    if [ -z "$(server_nid)" ]; then
        local interface
        interface=$(ip -4 route show default | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
        : "${interface:=$(ip -4 -o address show scope global | awk 'NR == 1 { print $2 }')}"
        [ -n "$interface" ] || fail "LNet needs a network interface with an IPv4 address."
        lnetctl net add --net tcp --if "$interface"
    fi
    modprobe lustre
    modprobe osd_ldiskfs
}

server_nid() {
    lctl list_nids | sed -n 1p
}

start_target() {
    local name=$1 device=$2 size=() loop=()
    shift 2
    ! is_mounted "$TARGETS/$name" || return 0
    if [ ! -b "$device" ]; then
        size=("--device-size=$FILE_KIB")
        loop=(-o loop)
    fi
    # Formatting at each start avoids minutes of recovery, and a small journal keeps it quick.
    mkfs.lustre --quiet --reformat --fsname=$FSNAME --mkfsoptions='-J size=64' \
        "${size[@]}" "$@" "$device" >/dev/null
    mkdir -p "$TARGETS/$name"
    mount -t lustre "${loop[@]}" "$device" "$TARGETS/$name"
}

start_clients() {
    local index
    for ((index = 0; index < $1; index++)); do
        mkdir -p $CLIENTS/$index
        is_mounted $CLIENTS/$index ||
            mount -t lustre -o flock,user_xattr "$(server_nid):/$FSNAME" $CLIENTS/$index
    done
    chmod 1777 $CLIENTS/0
    # Each client would otherwise cache up to half of the memory that the servers also need.
    local memory_mib
    memory_mib=$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo)
    lctl set_param "llite.$FSNAME-*.max_cached_mb=$((memory_mib / 3 / $1))" >/dev/null
    # The hybrid I/O of 2.17.0 fails large writes from shared memory with EFAULT. 2.15 has none.
    if lctl list_param "llite.$FSNAME-*.hybrid_io" >/dev/null 2>&1; then
        lctl set_param "llite.$FSNAME-*.hybrid_io=0" >/dev/null
    fi
}

# The MDS connects to a new OST late, and until then gives files fewer stripes than they ask for.
await_every_ost() {
    local probe=$CLIENTS/0/.probe deadline=$((SECONDS + WAIT_S)) stripes
    while :; do
        rm -f $probe
        stripes=$(lfs setstripe -c -1 $probe 2>/dev/null && lfs getstripe -c $probe) || stripes=0
        rm -f $probe
        [ "$stripes" -lt "$1" ] || return 0
        [ $SECONDS -lt $deadline ] || fail "only $stripes of $1 OSTs take files. See dmesg."
        sleep 1
    done
}

up() {
    local clients=$1 mdt=$2 index=0 device
    shift 2
    for device in "$mdt" "$@"; do
        require_expendable "$device"
    done
    start_network
    # Without NONE the MDS refuses users that exist only in a container.
    start_target mdt0 "$mdt" --mgs --mdt --index=0 --param mdt.identity_upcall=NONE
    for device; do
        start_target ost$index "$device" --ost --index=$index --mgsnode="$(server_nid)"
        index=$((index + 1))
    done
    start_clients "$clients"
    await_every_ost $#
    [ "$(lctl get_param -n health_check)" = healthy ] || fail "Lustre is not healthy. See dmesg."
}

down() {
    local folder
    for folder in "$CLIENTS"/* "$TARGETS"/mdt* "$TARGETS"/ost*; do
        if is_mounted "$folder"; then
            umount "$folder"
            rmdir "$folder"
        fi
    done
}

case ${1:-} in
up) [[ $# -ge 4 && $2 =~ ^[1-9][0-9]*$ ]] || usage ;;
down) [ $# -eq 1 ] || usage ;;
*) usage ;;
esac
[ "$(id -u)" -eq 0 ] || fail "this needs root."
"$@"
