# The Spack site of an image, which has to run on clusters that it knows nothing about.
packages:
  all:
    # Not a requirement, which the system's own packages could not meet: they are plain x86_64.
    target: [x86_64_v2]
  openmpi:
    require:
      # Without this, Open MPI 4 takes each task of an srun for a program of its own.
      - schedulers=slurm
      - fabrics:=ucx,cma
  # InfiniBand and RoCE. Other networks, and Lustre's MPI-IO driver, take the host's MPI.
  ucx:
    require: ["+verbs +rc +ud +dc +mlx5_dv +rdmacm +cma"]
