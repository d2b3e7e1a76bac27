# The pins of the stacks that Spack builds whole. Where a package has several, the environment
# chooses among them by naming a series.
packages:
  ior:
    require: ["@=3.3.0", "+pdi +hdf5 +ncmpi"]
  iorig-native:
    require: ["+pdi +hdf5 +pnetcdf"]
  jube:
    require: ["@=2.7.1"]
  pdi:
    require:
      - one_of: ["@=0.5.1", "@=1.10.1 ~fortran ~python"]
  # Its Fortran serves only its own tests.
  pdiplugin-decl-hdf5:
    require: [~fortran]
  paraconf:
    require:
      - one_of: ["@=0.4.16", "@=1.0.4"]
      - ~fortran
  hdf5:
    require:
      - one_of: ["@=1.10.11", "@=1.12.3", "@=1.14.6"]
      - +mpi
  # HDF5 before 1.14.4 demands this. Without the pin, the hdf5 environments would each have their
  # own build of Open MPI and of all else that links zlib.
  zlib-ng:
    require: [~new_strategies]
  parallel-netcdf:
    require: ["@=1.14.1"]
  adios2:
    require:
      - "@=2.11.0"
      # The backend writes plain BP5 files. These would add long builds and nothing to measure.
      - ~blosc2 ~bzip2 ~fortran ~libcatalyst ~mgard ~png ~sst ~sz ~xrootd ~zfp
  darshan-runtime:
    require: ["@=3.4.7", "+mpi +hdf5 +parallel-netcdf"]
  darshan-util:
    require: ["@=3.4.7"]
  python:
    require: ["@3.12"]
  # PDI 0.5 needs CMake 3, and one CMake then serves every package.
  cmake:
    require: ["@3.31"]

  # A site with its own MPI overrides these two with `require::`.
  mpi:
    require: [openmpi]
  openmpi:
    require:
      # The hints that the recipes study are ROMIO's, and Open MPI 5 leaves it out by default.
      - +romio
      # Without this, Spack replaces mpirun with a stub.
      - spec: +legacylaunchers
        when: "@:4 schedulers=slurm"
  # Slurm's PMIx plugin goes no further than this series.
  pmix:
    require: ["@:5"]
