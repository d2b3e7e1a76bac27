# A cluster with Slurm, Lustre and InfiniBand. `iorig site init DIR` writes this file from what it
# finds. To write it by hand, copy this folder and correct each version and each /EDIT prefix.
packages:
  # These must match the cluster's daemons, kernel and drivers, so Spack never builds them.
  slurm:
    buildable: false
    externals: [{ spec: slurm@23.11.0, prefix: /EDIT/slurm }]
  lustre:
    buildable: false
    externals: [{ spec: lustre@2.15.0, prefix: /EDIT/lustre }]
  ucx:
    buildable: false
    externals: [{ spec: ucx@1.15.0 +thread_multiple, prefix: /EDIT/ucx }]

  # The PMIx that Slurm was built with (4.2.4 or later for Open MPI 5), and the two libraries that
  # it was built with: one process must not load two copies of either.
  pmix:
    buildable: false
    externals: [{ spec: pmix@4.2.4, prefix: /EDIT/pmix }]
  hwloc:
    buildable: false
    externals: [{ spec: hwloc@2.4.0, prefix: /EDIT/hwloc }]
  libevent:
    buildable: false
    externals: [{ spec: libevent@2.1.12, prefix: /EDIT/libevent }]

  openmpi:
    require:
      - schedulers=slurm
      # Or ofi,cma for libfabric, or just cma on Ethernet. env_vars.yaml has to agree.
      - fabrics:=ucx,cma
      # Lustre for each of its two MPI-IO libraries, OMPIO and ROMIO.
      - +lustre
      - romio-filesystem:=lustre,nfs,ufs
  darshan-runtime:
    require: [+lustre, scheduler=slurm]
