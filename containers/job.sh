#!/bin/bash
#SBATCH --job-name=iorig-image
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --exclusive
#SBATCH --time=30
# POSIX against PDI on two nodes, for a host that has only Slurm, the image, and Apptainer or
# SingularityCE.
#
#   sbatch job.sh IMAGE SCRATCH [FLAGS FOR IOR...]
#
# Writes results-JOB/, with IOR's output and report.html, in the current folder.
set -euo pipefail

[[ $# -ge 2 ]] || {
    echo "usage: sbatch job.sh IMAGE SCRATCH [FLAGS FOR IOR...]" >&2
    exit 2
}
runtime=$(command -v apptainer || command -v singularity) || {
    echo "Neither apptainer nor singularity is on the PATH. Load its module before sbatch." >&2
    exit 2
}
image=$1
data=$(mktemp -d "$(realpath "$2")/iorig-XXXXXX")
trap 'rm -rf "$data"' EXIT
shift 2
[[ $# -gt 0 ]] || set -- -t 1m -b 1m -s 512 -i 3

results=$PWD/results-$SLURM_JOB_ID
mkdir "$results"
in_image=("$runtime" --quiet exec --bind "$data,$results" "$image")
# The builtin image has no IOR, and its engine says so in its output.
engine=$("${in_image[@]}" sh -c 'command -v ior || command -v iorig-bench')

launch=(srun --mpi=pmix --kill-on-bad-exit)

# Tasks that fail to meet each run as rank 0 of 1, and still print fine numbers. Here each is given
# a file name of its own, or they would delete one another's and fail for the wrong reason.
# shellcheck disable=SC2016 # expanded in each task
world=$("${launch[@]}" sh -c 'exec "$@" -o "$0-$SLURM_PROCID"' "$data/world" \
    "${in_image[@]}" "$engine" -w -F -t 4k -b 4k)
grep -Eq "^\s*tasks\s*: $SLURM_NTASKS\$" <<<"$world" || {
    echo "The $SLURM_NTASKS tasks did not form one MPI world. Slurm must offer pmix" \
        "(srun --mpi=list), and Apptainer must not clean the environment." >&2
    exit 1
}

for api in POSIX PDI; do
    "${launch[@]}" "${in_image[@]}" "$engine" -a "$api" -w -r -F -e "$@" -o "$data/data" \
        >"$results/$api.txt"
done

"${in_image[@]}" iorig import "$results"/{POSIX,PDI}.txt --out "$results/run"
"${in_image[@]}" iorig report "$results/run"
mv "$results/run/report.html" "$results"
