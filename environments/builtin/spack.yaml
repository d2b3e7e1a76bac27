# iorig and its built-in engine, over the machine's own compiler, MPI, HDF5 and Python.
spack:
  include:
    # Spack records the compilers it detects there, and leaves this file alone.
    - { path: .spack-env/detected, optional: true, prefer_modify: true }
    # What the machine has: found by `iorig site init`, or else known from its distribution.
    - path: $IORIG_SITE/system
      when: env.get("IORIG_SITE", "").startswith("/")
      optional: true
    - path: ../../sites/$IORIG_SITE/system
      when: env.get("IORIG_SITE", "/")[:1] not in ("/", "")
      optional: true
    - path: debian12.yaml
      when: os == "debian12" and env.get("IORIG_SITE", "") in ("", "local", "slurm")
    - ../common/base.yaml
  specs:
    - iorig
    - jube
  packages:
    # Matplotlib and NumPy take far longer to build than all the rest.
    iorig:
      prefer: [~report]
    # Its C part would need Cython built, which takes longer than all the rest too.
    py-pyyaml:
      require: [~libyaml]
    iorig-native:
      require: [~pdi]
    mpi:
      buildable: false
    hdf5:
      buildable: false
    # The site's choice of fabric and scheduler is for an Open MPI that Spack builds.
    openmpi:
      require:: ["@4:"]
  view: true
