#!/bin/bash
# load-image.sh DISK MEBIBYTES: loads the image archive at the start of a disk into Docker, and
# says how far it has come.
set -u

disk=$1 total=$2
step=$(((total + 9) / 10))
exec 3>&1

send() {
    local sent count
    for ((sent = 0; sent < total; sent += count)); do
        count=$((total - sent < step ? total - sent : step))
        # Past the guest's cache, which may hold an earlier archive.
        dd if="$disk" iflag=direct bs=1M skip="$sent" count="$count" status=none || return
        echo "  read $((sent + count)) of $total MiB" >&3
    done
    echo "  unpacking the layers" >&3
}

# Without a terminal, Docker says nothing until it is done.
show_time() {
    while true; do
        read -r -t 20 _ && continue
        (($? > 128)) || return 0
        echo "  still loading after $SECONDS s"
    done
}

send | docker load --quiet | show_time
# Docker notices an archive that is cut short, and need not read the padding after a whole one.
exit "${PIPESTATUS[1]}"
