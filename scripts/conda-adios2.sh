#!/bin/sh
# Prints a tar stream of the folder adios2/: conda-forge's ADIOS2, cut down to what Debian 12 lacks.
# It then runs on the system's Open MPI and C++ library. CONDA_SUBDIR names another platform.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The last release whose library package has bpls, built as Debian 12 is: Open MPI 4.1 and GCC 12.
CONDA_OVERRIDE_GLIBC=2.36 sh "$(dirname "$0")/conda-create.sh" "$work/all" \
    'libadios2=2.9.2=mpi_openmpi*' openmpi=4.1 libstdcxx-ng=12

mkdir -p "$work/adios2/bin" "$work/adios2/include" "$work/adios2/lib"
cd "$work/all"
cp bin/bpls ../adios2/bin
cp -R include/adios2 include/adios2_c.h ../adios2/include
for name in c c_mpi core core_mpi atl dill evpath ffs perfstubs; do
    cp -P "lib/libadios2_$name".so* ../adios2/lib
done
for name in blosc2 gomp hdf5 png16 sodium z-ng zfp zmq; do
    cp -P "lib/lib$name".so.* ../adios2/lib
done
chmod -R a+rX ../adios2
tar -C "$work" -cf - adios2
