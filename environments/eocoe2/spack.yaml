# The stack of the published EoCoE-II study of PDI's overhead.
spack:
  include:
    # Spack records the compilers it detects there, and leaves this file alone.
    - { path: .spack-env/detected, optional: true, prefer_modify: true }
    - ../common/base.yaml
    - ../common/packages.yaml
    - ../common/openmpi-4.yaml
  specs:
    - iorig
    - ior
    - jube
    - pdi@0.5
    - hdf5@1.10
  view: true
