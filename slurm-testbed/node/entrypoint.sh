#!/bin/bash
# The entry point of every node.
#
#   testbed-node controller|login|worker   becomes that node
#   testbed-node healthy                   asks Slurm whether this node works
set -euo pipefail

user=bench
key=/etc/munge/munge.key

stop() {
    echo "testbed: $*" >&2
    exit 1
}

add_user() {
    id "$user" &>/dev/null && return
    groupadd --non-unique --gid "${IORIG_GID:-1000}" "$user"
    useradd --non-unique --uid "${IORIG_UID:-1000}" --gid "$user" --no-create-home --no-log-init \
        --shell /bin/bash "$user" 2>/dev/null
    chown "$user:" "/home/$user"
}

# A mount that failed leaves an ordinary directory, which would be benchmarked in its place.
check_scratch() {
    local found
    found=$(stat --file-system --format %T /scratch)
    [[ $found == "${IORIG_FILESYSTEM:-$found}" ]] ||
        stop "/scratch is $found and not $IORIG_FILESYSTEM. Check that the file system is mounted."
    setpriv --reuid "$user" --regid "$user" --clear-groups test -w /scratch ||
        stop "user ${IORIG_UID:-1000} may not write to /scratch. Change its owner or its mode."
}

# The volume of the Compose profile `apptainer` may be filled after the node has started.
offer_apptainer() {
    [[ -d /opt/apptainer ]] || return 0
    ln -sf /opt/apptainer/bin/{apptainer,fuse-overlayfs,squashfuse_ll,unsquashfs} /usr/local/bin
    # Apptainer insists on binding it.
    [[ -e /etc/localtime ]] || install --mode 644 /dev/null /etc/localtime
    # The container's own copy of the device, which has the mode that it has on the host.
    [[ ! -e /dev/fuse ]] || chmod a+rw /dev/fuse
}

set_timeouts() {
    if [[ -n ${IORIG_EMULATED:-} ]]; then
        printf '%s\n' SlurmdTimeout=600 MessageTimeout=100 TCPTimeout=30 KillWait=120 \
            BatchStartTimeout=120
    else
        printf '%s\n' SlurmdTimeout=20 KillWait=15 AuthInfo=cred_expire=10
    fi >/etc/slurm/local.conf
}

make_key() {
    [[ -e $key ]] && return
    head --bytes 128 /dev/urandom | install --owner munge --group munge --mode 400 /dev/stdin "$key.new"
    mv "$key.new" "$key"
}

start_munge() {
    until [[ -e $key ]]; do sleep 0.1; done
    rm -rf /run/munge
    install --directory --owner munge --group munge /run/munge
    setpriv --reuid munge --regid munge --clear-groups munged
}

controller_answers() {
    scontrol ping 2>/dev/null | grep -q 'is UP'
}

# Slurm hands out nodes in the order in which they registered.
wait_for_turn() {
    local deadline=$((SECONDS + 10))
    until (($1 == 1 || SECONDS > deadline)) || scontrol show node "node$(($1 - 1))" &>/dev/null; do
        sleep 0.1
    done
}

become_worker() {
    local container number cpus=${IORIG_CPUS:-4}
    # Compose numbers its replicas, and tells them so only through the name it gives their address.
    container=$(getent --service dns hosts "$(hostname --ip-address)") || true
    [[ $container =~ ([^[:space:]]+[-_])([0-9]+)\.[^.]*$ ]] ||
        stop "cannot tell which worker '$container' is."
    number=${BASH_REMATCH[2]}
    local hardware="CPUs=$cpus Boards=1 SocketsPerBoard=1 CoresPerSocket=$cpus ThreadsPerCore=1"
    if [[ $(slurmd -V) == *" 22."* ]]; then
        # A restarted controller no longer tells a running job where its nodes are.
        echo "NodeName=node[1-8] NodeAddr=${BASH_REMATCH[1]}[1-8] $hardware" >>/etc/slurm/local.conf
        # This slurmd loads a cgroup plugin even when nothing uses it. The one for v2 needs
        # systemd; this one touches nothing, so it starts on either kind of host.
        echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
    else
        echo CgroupPlugin=disabled >/etc/slurm/cgroup.conf
    fi
    echo "node$number" >/run/testbed-name
    python3 -S -c 'import os; print(*sorted(os.sched_getaffinity(0)))' >/run/testbed-cpus
    # Some engines allow a billion descriptors, and Slurm closes each one before every task.
    (($(ulimit -Hn) <= 65536)) || ulimit -n 65536

    [[ -z ${IORIG_LINK_BANDWIDTH:-} ]] || bash /opt/iorig/slurm-testbed/node/limit-link.sh
    until controller_answers; do sleep 0.2; done
    wait_for_turn "$number"
    # A container that starts again may have a new address, and the controller would keep the old.
    if scontrol show node "node$number" &>/dev/null; then
        scontrol update "NodeName=node$number" "NodeAddr=$(hostname --ip-address)"
    fi
    # In a tree that is wider than the job, PMIx's barrier waits for no other node.
    sed 's/^TreeWidth=.*/TreeWidth=2/' /etc/slurm/slurm.conf >/etc/slurm/slurmd.conf
    # -b: a container that starts again has lost its jobs, as a node that reboots has.
    exec slurmd -D -f /etc/slurm/slurmd.conf -b -Z -N "node$number" --conf "$hardware"
}

# The image keeps the modes of the checkout, which a strict umask leaves private.
[[ ${1:-} == healthy ]] ||
    find /opt/iorig -name .venv -prune -o ! -perm -o=r -exec chmod a+rX {} +

[[ ${1:-} == healthy ]] || offer_apptainer

case ${1:-} in
controller)
    add_user
    make_key
    set_timeouts
    start_munge
    exec slurmctld -D
    ;;
login | worker)
    add_user
    check_scratch
    set_timeouts
    start_munge
    [[ $1 == worker ]] && become_worker
    exec sleep infinity
    ;;
healthy)
    if [[ -e /run/testbed-name ]]; then
        sinfo --noheader --responding --nodes "$(</run/testbed-name)" --format %T |
            grep -qE '^(idle|mixed|allocated|completing)'
    else
        controller_answers
    fi
    ;;
*)
    add_user
    exec setpriv --reuid "$user" --regid "$user" --clear-groups env HOME="/home/$user" "$@"
    ;;
esac
