# What slurm-testbed/spack.Dockerfile builds for: the testbed's Slurm, and TCP between its nodes.
packages:
  # Open MPI links nothing of it, so the version is nominal. One that Spack built would put its own
  # srun before the nodes'.
  slurm:
    buildable: false
    externals: [{ spec: slurm@22.05.8, prefix: /usr }]
  openmpi:
    require:
      # Without this, Open MPI 4 takes each task of an srun for a program of its own.
      - schedulers=slurm
      - fabrics:=cma
