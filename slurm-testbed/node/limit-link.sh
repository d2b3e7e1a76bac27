#!/bin/bash
# Limits this worker's traffic with the other workers to IORIG_LINK_BANDWIDTH bytes per second in
# each direction. Run again, it only looks up the controller and the login node anew.
set -euo pipefail

rate=$IORIG_LINK_BANDWIDTH
# The bucket holds 10 ms of traffic, and the queue 100 ms more than a few of TCP's largest sends.
burst=$((rate / 100 > 4096 ? rate / 100 : 4096))
queue=$((rate / 10 + 262144))

stop() {
    echo "testbed: cannot limit the link: $*" >&2
    exit 1
}

needing() {
    "${@:2}" || stop "the kernel that runs Docker refused '${*:2}', which needs $1." \
        "Use a kernel that has it, or lift the limit with --link-bandwidth 0."
}

address_of() {
    local found deadline=$((SECONDS + 120))
    until found=$(getent ahostsv4 "$1"); do
        ((SECONDS < deadline)) || stop "the node '$1' is not running."
        sleep 0.2
    done
    echo "${found%% *}"
}

controller=$(address_of controller)
login=$(address_of login)
read -r _ _ _ subnet _ < <(ip -oneline -4 address show dev eth0)

# A device can queue only what it sends, so each direction makes a detour through one of its own.
limit() {
    local direction=$1 peer=$2 address
    local filter=(dev eth0 "$direction" protocol ip)
    if [[ -e /sys/class/net/$direction ]]; then
        tc filter delete "${filter[@]}" priority 1
    else
        needing CONFIG_IFB ip link add name "$direction" up type ifb
        needing CONFIG_NET_SCH_TBF \
            tc qdisc add dev "$direction" root tbf rate "${rate}bps" burst "$burst" limit "$queue"
        needing "CONFIG_NET_CLS_U32 and CONFIG_NET_ACT_MIRRED" \
            tc filter add "${filter[@]}" priority 2 u32 match ip "$peer" "$subnet" \
            action mirred egress redirect dev "$direction"
    fi
    # Slurm's messages and the ranks' output do not wait behind MPI.
    for address in "$controller" "$login"; do
        tc filter add "${filter[@]}" priority 1 u32 match ip "$peer" "$address" classid 1:1
    done
}

[[ -e /sys/class/net/ingress ]] || needing CONFIG_NET_SCH_INGRESS tc qdisc add dev eth0 clsact
limit ingress src
limit egress dst
