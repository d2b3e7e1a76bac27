# Debian 12, with the packages of scripts/debian/spack.txt and scripts/debian/build.txt.
packages:
  openmpi:
    externals: [{ spec: openmpi@4.1.4, prefix: /usr }]
  hdf5:
    externals: [{ spec: hdf5@1.10.8 +mpi, prefix: /usr }]
  parallel-netcdf:
    externals: [{ spec: parallel-netcdf@1.12.3, prefix: /usr }]
  libyaml:
    externals: [{ spec: libyaml@0.2.5, prefix: /usr }]
  python:
    externals: [{ spec: python@3.11.2, prefix: /usr }]
  cmake:
    externals: [{ spec: cmake@3.25.1, prefix: /usr }]
  git:
    externals: [{ spec: git@2.39.5, prefix: /usr }]
  gmake:
    externals: [{ spec: gmake@4.3, prefix: /usr }]
  pkgconf:
    externals: [{ spec: pkgconf@1.8.1, prefix: /usr }]
