# One machine: no scheduler and no fabric. For a cluster, see `iorig site init`.
packages:
  openmpi:
    require: ["schedulers=none", "fabrics=none"]
