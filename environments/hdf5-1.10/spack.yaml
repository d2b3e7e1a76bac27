# HDF5 1.10 under the MPI and PDI of `current`, to compare with the other hdf5 environments.
spack:
  include:
    # Spack records the compilers it detects there, and leaves this file alone.
    - { path: .spack-env/detected, optional: true, prefer_modify: true }
    - ../common/base.yaml
    - ../common/packages.yaml
    - ../common/openmpi-5.yaml
  specs:
    - iorig
    - ior
    - jube
    - pdi@1.10
    - hdf5@1.10
  view: true
