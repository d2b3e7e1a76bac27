#!/bin/sh
# cold-read.sh REPETITIONS NODE_LAUNCHER LAUNCH_LINE...
# Each repetition writes, drops the data from the cache of every node, and reads. Needs no root.
set -eu

repetitions=$1
node_launcher=$2
shift 2

for _ in $(seq "$repetitions"); do
    "$@" -w -i 1
    # Only clean pages can be dropped, hence the sync.
    # shellcheck disable=SC2086 # a command line, or nothing
    $node_launcher find "$IORIG_DATA" -type f \
        -exec dd 'of={}' count=0 conv=notrunc,fdatasync oflag=nocache status=none ';'
    "$@" -r -i 1
done
