#!/bin/sh
# The %test of every image: each API writes, reads and verifies on two ranks, and no compiler is left.
set -eu

for compiler in cc gcc g++ gfortran clang; do
    if command -v "$compiler"; then
        echo "the image holds a compiler" >&2
        exit 1
    fi
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
OMPI_MCA_mpi_yield_when_idle=1 iorig doctor --selftest --site local --scratch "$scratch"
