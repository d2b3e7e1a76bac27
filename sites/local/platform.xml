<?xml version="1.0" encoding="UTF-8"?>
<!-- This machine, with no scheduler. docs/reference/sites.md lists every setting. -->
<jube>
  <parameterset name="site">
    <parameter name="scheduler">local</parameter>
    <parameter name="max_nodes" type="int" min="1">1</parameter>
    <parameter name="peak_mib_s"/>
    <!-- Empty: a folder of your own in the system's temporary directory. -->
    <parameter name="scratch" separator="|||"/>
    <!-- Open MPI's switches are variables, so that another MPI can ignore them. Naming the
         shared-memory transports halves the start-up: no network is probed. -->
    <parameter name="prologue" separator="|||">
      export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
      export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    </parameter>
    <parameter name="launcher" separator="|||">mpirun -np $tasks</parameter>
    <parameter name="node_launcher" separator="|||"/>
    <parameter name="allocate" separator="|||"/>
    <!-- For runs in an image: whose MPI, and what else it sees (docs/how-to/images.md). -->
    <parameter name="image_mpi" separator="|||">image</parameter>
    <parameter name="image_libraries" separator="|||"/>
    <parameter name="image_binds" separator="|||"/>
  </parameterset>
</jube>
