#!/bin/sh
# `make demo` for a machine that has Docker and nothing else: demo-in-docker.sh RUN_DIRECTORY [OPTION...]
#
# The options are those of `iorig run`. IORIG_BASE_IMAGE names a Debian 12 or 13 base.
set -eu

stop() {
    echo "iorig: $1" >&2
    exit 2
}

[ $# -ge 1 ] || stop "usage: $0 RUN_DIRECTORY [OPTION...]"
out=$1
shift
[ ! -e "$out" ] || stop "$out exists. Name a new directory."
docker version >/dev/null 2>&1 ||
    stop "this needs Docker, and none answers. Install or start it: https://docs.docker.com/get-docker/"

root=$(cd "$(dirname "$0")/.." && pwd)
echo "Building the image. The first build takes a few minutes." >&2
docker build --quiet --tag iorig-node --file "$root/slurm-testbed/Dockerfile" \
    ${IORIG_BASE_IMAGE:+--build-arg "BASE_IMAGE=$IORIG_BASE_IMAGE"} "$root" >/dev/null

# Data goes to a volume: through Docker Desktop's shared folders we would measure the sharing.
container=$(docker create --init --shm-size 256m --volume /scratch --workdir /home/bench \
    --env OMPI_MCA_btl_vader_single_copy_mechanism=none --env OMPI_MCA_smsc=^cma \
    iorig-node iorig run pdi-overhead --scratch /scratch --out demo "$@")
trap 'docker rm --force --volumes "$container" >/dev/null' EXIT
trap 'exit 130' INT TERM

status=0
docker start --attach "$container" || status=$?
mkdir -p "$(dirname "$out")"
if docker cp "$container:/home/bench/demo" "$out"; then
    echo "On this machine, the report is $out/report.html"
fi
exit $status
