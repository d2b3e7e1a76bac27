# The same IOR on today's libraries, with ADIOS2 and Darshan.
spack:
  include:
    # Spack records the compilers it detects there, and leaves this file alone.
    - { path: .spack-env/detected, optional: true, prefer_modify: true }
    - ../common/base.yaml
    - ../common/packages.yaml
    - ../common/openmpi-5.yaml
  specs:
    - iorig ^iorig-native +adios2
    - ior +adios2
    - jube
    - pdi@1.10
    - hdf5@1.14 ~subfiling
    - darshan-runtime
    - darshan-util
  view: true
