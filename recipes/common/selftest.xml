<?xml version="1.0" encoding="UTF-8"?>
<!-- What `iorig doctor` runs as its selftest, with `api` set to all that the engine offers. -->
<jube>
  <benchmark name="selftest" outpath="selftest">
    <comment>Does every API write, read and verify on two ranks?</comment>
    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="baseline">POSIX</parameter>
      <parameter name="taskspernode" type="int">2</parameter>
      <!-- IOR's HDF5 backend verifies a read only with an even number of transfers in a block. -->
      <parameter name="transferSize">256k</parameter>
      <parameter name="blockSize">1m</parameter>
      <parameter name="bytesPerTask">2m</parameter>
      <parameter name="repetitions" type="int">1</parameter>
      <!-- Without -l o a rank's transfers are all alike, and two that were swapped would pass. -->
      <parameter name="pattern">-G 271828 -l o</parameter>
      <parameter name="options">-W -R $pattern</parameter>
      <!-- An API that misplaces its writes and its reads alike passes its own check. Where the file
           is the bare data, it must therefore equal the one that POSIX writes. -->
      <parameter name="layout" separator="|||" mode="python">
        "bare" if "$api" in ("MPIIO", "MMAP", "PDI", "MASTER") else "other"
      </parameter>
      <parameter name="prepare" separator="|||">${prepare_${layout}}</parameter>
      <parameter name="prepare_other" separator="|||"/>
      <parameter name="prepare_bare" separator="|||">
        $writeOnce -a POSIX -o "$$IORIG_DATA/data.POSIX" &amp;&amp; \
        $writeOnce -a $api -o "$$IORIG_DATA/data.$api" &amp;&amp; \
        cmp "$$IORIG_DATA/data.POSIX" "$$IORIG_DATA/data.$api"
      </parameter>
      <parameter name="writeOnce" separator="|||">
        $launcher $programPath \
        -t $transferSize \
        -b $blockSize \
        -s $segmentCount \
        $pattern \
        -w \
        -k
      </parameter>
    </parameterset>
    <include from="common/ior.xml" path="step"/>
  </benchmark>
</jube>
