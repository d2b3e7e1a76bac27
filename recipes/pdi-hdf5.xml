<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="pdi-hdf5" outpath="../runs/jube/pdi-hdf5">
    <comment>What does PDI's HDF5 plugin cost over calling HDF5 yourself?</comment>

    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="answer">pdi-hdf5</parameter>
      <!-- H5REOPEN opens and closes the file at each transfer, as the plugin does. -->
      <parameter name="api" choices="HDF5,H5REOPEN,PDI">HDF5,H5REOPEN,PDI</parameter>
      <parameter name="baseline">HDF5</parameter>
      <parameter name="point" separator="|||">nodes taskspernode filePerProc transferSize</parameter>
      <parameter name="filePerProc" choices="0,1">0,1</parameter>

      <!-- The largest transfer is a task's whole block, for which every arm opens the file once. -->
      <parameter name="taskspernode" type="int" tag="!testbed+!full">2</parameter>
      <parameter name="transferSize" tag="!full">256k,2m,16m</parameter>
      <parameter name="bytesPerTask" tag="!full">16m</parameter>

      <parameter name="nodes" type="int" tag="testbed">2,4</parameter>

      <parameter name="nodes" type="int" tag="full">1,2,4,8</parameter>
      <parameter name="taskspernode" type="int" tag="full">1,8,32</parameter>
      <parameter name="transferSize" tag="full">1m,8m,64m,256m</parameter>
      <parameter name="bytesPerTask" tag="full">256m</parameter>

      <parameter name="blockSize" fixed="the arms' files are alike only with one segment; set bytesPerTask">
        $bytesPerTask
      </parameter>
      <parameter name="fsync" fixed="the plugin cannot sync">0</parameter>
      <!-- ROMIO would list its hints at each open, inside the timing. -->
      <parameter name="listHints" separator="|||"/>
      <parameter name="pdiConfig">$jube_benchmark_home/pdi-hdf5.yml</parameter>

      <!-- The plugin's calls on a shared file are collective. The other two arms read their writes
           back before the timed read, and -W has HDF5 do the same. -->
      <parameter name="options" separator="|||" mode="python">" ".join(filter(None, [
        "" if $filePerProc else "-c",
        "-W" if "$api" == "HDF5" else "",
        '--pdi.config="$pdiConfig"' if "$api" == "PDI" else "",
      ]))</parameter>
    </parameterset>

    <include from="common/ior.xml" path="step"/>
    <include from="common/bandwidths.xml" path="patternset"/>
    <include from="common/bandwidths.xml" path="analyser"/>
    <result>
      <use>analysis</use>
      <table name="result" style="csv" sort="tasks,filePerProc,transferSize,arm">
        <column>nodes</column>
        <column>tasks</column>
        <column>filePerProc</column>
        <column>transferSize</column>
        <column>arm</column>
        <column>write_max</column>
        <column>read_max</column>
      </table>
    </result>
  </benchmark>
</jube>
