<?xml version="1.0" encoding="UTF-8"?>
<!-- The cluster of `iorig testbed up`. docs/reference/sites.md lists every setting. -->
<jube>
  <parameterset name="site">
    <parameter name="scheduler">slurm</parameter>
    <!-- Leads from the host to the login node, and is empty once there. -->
    <parameter name="prefix" separator="|||" mode="shell">
      test -e /usr/local/sbin/testbed-node ||
        echo "iorig testbed exec --name $${IORIG_TESTBED:-testbed} --"
    </parameter>
    <parameter name="iorig_home" separator="|||"/>
    <parameter name="max_nodes" type="int" min="1">8</parameter>
    <parameter name="time_limit" separator="|||">1:00:00</parameter>
    <parameter name="submit_arguments" separator="|||"/>
    <parameter name="scratch" separator="|||">/scratch</parameter>
    <parameter name="peak_mib_s"/>
    <!-- Present in an image that was built on slurm-testbed/spack.Dockerfile. -->
    <parameter name="prologue" separator="|||">
      test ! -e /opt/environment/activate.sh || . /opt/environment/activate.sh
    </parameter>
    <parameter name="mpi" separator="|||">pmix</parameter>
    <parameter name="srun" separator="|||" mode="python">
      "srun --mpi=$mpi" if "$mpi" else "srun"
    </parameter>
    <!-- The cluster binds every rank to a core by itself. -->
    <parameter name="launcher" separator="|||">
      $srun \
      --nodes=$nodes \
      --ntasks=$tasks \
      --ntasks-per-node=$taskspernode \
      --kill-on-bad-exit
    </parameter>
    <parameter name="node_launcher" separator="|||">
      srun \
      --mpi=none \
      --nodes=$nodes \
      --ntasks=$nodes \
      --ntasks-per-node=1
    </parameter>
    <parameter name="allocate" separator="|||">
      salloc \
      --exclusive \
      --job-name=iorig \
      --dependency=singleton \
      --nodes=$nodes \
      --ntasks-per-node=$taskspernode \
      --time=$time_limit \
      $submit_arguments
    </parameter>
    <!-- For runs in an image: whose MPI, and what else it sees (docs/how-to/images.md). -->
    <parameter name="image_mpi" separator="|||">image</parameter>
    <parameter name="image_libraries" separator="|||"/>
    <parameter name="image_binds" separator="|||"/>
  </parameterset>
</jube>
