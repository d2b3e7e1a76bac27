<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="pdi-overhead" outpath="../runs/jube/pdi-overhead">
    <comment>What does PDI cost over plain POSIX?</comment>

    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="answer">overhead</parameter>
      <parameter name="published">cresco-posix-vs-pdi.csv</parameter>
      <parameter name="api" choices="POSIX,PDI">POSIX,PDI</parameter>
      <parameter name="baseline">POSIX</parameter>

      <parameter name="taskspernode" type="int" tag="!testbed+!full">1,2</parameter>
      <parameter name="transferSize" tag="!testbed+!full">4k,128k,1m</parameter>

      <parameter name="nodes" type="int" tag="testbed">1,2,4</parameter>
      <parameter name="transferSize" tag="testbed">128k,1m</parameter>
      <parameter name="bytesPerTask" tag="testbed">16m</parameter>

      <parameter name="nodes" type="int" tag="full">1,2,4,6,8</parameter>
      <parameter name="taskspernode" type="int" tag="full">1,2,4,8,16,32</parameter>
      <parameter name="transferSize" tag="full">128k,1m,4m,256m</parameter>
      <parameter name="bytesPerTask" tag="full">512m</parameter>

      <parameter name="filePerProc">1</parameter>
      <parameter name="directIO" choices="0,1">0</parameter>
      <parameter name="pdiInit" choices="open,once">open</parameter>
      <parameter name="pdiConfig">$jube_benchmark_home/pdi-spec.yml</parameter>
      <parameter name="collective"
        fixed="collective I/O means nothing to POSIX and PDI; the recipe mpiio-vs-hdf5 measures it">
        0
      </parameter>

      <parameter name="options" separator="|||" mode="python">" ".join(filter(None, [
        "--$api.odirect".lower() if $directIO else "",
        "--pdi.init=$pdiInit" if "$api" == "PDI" else "",
        '--pdi.config="$pdiConfig"' if "$api" == "PDI" else "",
      ]))</parameter>
    </parameterset>

    <include from="common/ior.xml" path="step"/>
    <include from="common/results.xml" path="*"/>
  </benchmark>
</jube>
