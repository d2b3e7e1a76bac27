<?xml version="1.0" encoding="UTF-8"?>
<!-- Any Slurm cluster. Copy this folder and fill it in, or let `iorig site init DIR` do so.
     docs/reference/sites.md lists every setting. One that is empty is left to Slurm's default. -->
<jube>
  <parameterset name="site">
    <parameter name="scheduler">slurm</parameter>
    <parameter name="partition" separator="|||"/>
    <parameter name="account"/>
    <parameter name="reservation"/>
    <parameter name="qos"/>
    <!-- Of one job. Where it is too short for the matrix, a successor takes over. -->
    <parameter name="time_limit" separator="|||">1:00:00</parameter>
    <!-- More options for sbatch, such as a constraint. -->
    <parameter name="submit_arguments" separator="|||"/>
    <!-- From another machine: a command that leads to the login node, such as ssh and its host, and
         a folder there that the compute nodes mount. Empty: $IORIG_HOME there, or ~/.iorig. -->
    <parameter name="prefix" separator="|||"/>
    <parameter name="iorig_home" separator="|||"/>

    <!-- Points beyond these are skipped. -->
    <parameter name="max_nodes" min="1"/>
    <parameter name="max_tasks_per_node" min="1"/>

    <!-- The file system under test, which every node must mount. -->
    <parameter name="scratch" separator="|||">$$SCRATCH</parameter>
    <!-- Its best bandwidth, from which a plan estimates node-hours. -->
    <parameter name="peak_mib_s"/>

    <!-- Shell lines that make the engine usable: module load, spack env activate. -->
    <parameter name="prologue" separator="|||"/>
    <!-- One of the types that srun lists: pmix for Open MPI, pmi2 for MPICH, cray_shasta for
         Cray MPICH. -->
    <parameter name="mpi" separator="|||">pmix</parameter>
    <parameter name="srun" separator="|||" mode="python">
      "srun --mpi=$mpi" if "$mpi" else "srun"
    </parameter>
    <parameter name="launcher" separator="|||">
      $srun \
      --nodes=$nodes \
      --ntasks=$tasks \
      --ntasks-per-node=$taskspernode \
      --cpu-bind=cores \
      --kill-on-bad-exit
    </parameter>
    <parameter name="node_launcher" separator="|||">
      srun \
      --mpi=none \
      --nodes=$nodes \
      --ntasks=$nodes \
      --ntasks-per-node=1
    </parameter>

    <!-- How a bare `jube run` gets its nodes. iorig submits jobs of its own. -->
    <parameter name="allocate" separator="|||">
      salloc \
      --exclusive \
      --job-name=iorig \
      --dependency=singleton \
      --nodes=$nodes \
      --ntasks-per-node=$taskspernode \
      $allocate_options \
      $submit_arguments
    </parameter>
    <parameter name="allocate_options" separator="|||" mode="python">" ".join(option for option in [
      "--partition=$partition",
      "--account=$account",
      "--reservation=$reservation",
      "--qos=$qos",
      "--time=$time_limit",
    ] if not option.endswith("="))</parameter>

    <!-- For runs in an image: whose MPI, and what else it sees (docs/how-to/images.md). -->
    <parameter name="image_mpi" separator="|||">image</parameter>
    <parameter name="image_libraries" separator="|||"/>
    <parameter name="image_binds" separator="|||"/>
  </parameterset>
</jube>
