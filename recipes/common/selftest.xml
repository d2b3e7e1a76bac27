<?xml version="1.0" encoding="UTF-8"?>
<!-- What `iorig doctor` runs as its selftest, with `arm` set to all that the engine offers. -->
<jube>
  <benchmark name="selftest" outpath="selftest">
    <comment>Does every API write, read and verify on two ranks?</comment>
    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="arm">POSIX</parameter>
      <parameter name="baseline">POSIX</parameter>
      <!-- An arm is an API, but for PDI-HDF5, which is PDI with its plugin decl_hdf5. -->
      <parameter name="api" mode="python">"$arm".partition("-")[0]</parameter>
      <!-- `iorig doctor` gives its real place. -->
      <parameter name="pdiConfig">$jube_benchmark_home/pdi-hdf5.yml</parameter>
      <parameter name="plugin" separator="|||" mode="python">
        '-c --pdi.config="$pdiConfig"' if "$arm" == "PDI-HDF5" else ""
      </parameter>
      <parameter name="taskspernode" type="int">2</parameter>
      <!-- IOR's HDF5 backend verifies a read only with an even number of transfers in a block. -->
      <parameter name="transferSize">256k</parameter>
      <parameter name="blockSize">1m</parameter>
      <parameter name="bytesPerTask">2m</parameter>
      <parameter name="repetitions" type="int">1</parameter>
      <!-- Without -l o a rank's transfers are all alike, and two that were swapped would pass. -->
      <parameter name="pattern">-G 271828 -l o</parameter>
      <parameter name="options">-W -R $pattern $plugin</parameter>
      <!-- An API that misplaces its writes and its reads alike passes its own check. Where the file
           is the bare data, it must therefore equal the one that POSIX writes. The plugin's file
           must pass the check of the HDF5 backend, whose layout it has with one segment. -->
      <parameter name="layout" separator="|||" mode="python">
        ("bare" if "$arm" in ("MPIIO", "MMAP", "PDI", "MASTER")
         else "hdf5" if "$arm" == "PDI-HDF5" else "other")
      </parameter>
      <parameter name="prepare" separator="|||">${prepare_${layout}}</parameter>
      <parameter name="prepare_other" separator="|||"/>
      <parameter name="prepare_bare" separator="|||">
        $once -w -s $segmentCount -a POSIX -o "$$IORIG_DATA/data.POSIX" &amp;&amp; \
        $once -w -s $segmentCount -a $api -o "$$IORIG_DATA/data.$api" &amp;&amp; \
        cmp "$$IORIG_DATA/data.POSIX" "$$IORIG_DATA/data.$api"
      </parameter>
      <!-- Why a write fails is left for the launch to say. -->
      <parameter name="prepare_hdf5" separator="|||">
        ! $once -w -a PDI $plugin -o "$$IORIG_DATA/data.h5" || \
        $once -r -R -a HDF5 -o "$$IORIG_DATA/data.h5"
      </parameter>
      <parameter name="once" separator="|||">
        $launcher $programPath \
        -t $transferSize \
        -b $blockSize \
        $pattern \
        -k
      </parameter>
    </parameterset>
    <include from="common/ior.xml" path="step"/>
  </benchmark>
</jube>
