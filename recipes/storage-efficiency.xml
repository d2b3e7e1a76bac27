<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="storage-efficiency" outpath="../runs/jube/storage-efficiency">
    <comment>What share of the storage's peak bandwidth do the cores get?</comment>

    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="answer">efficiency</parameter>
      <parameter name="api" choices="POSIX,MPIIO">POSIX</parameter>
      <parameter name="baseline">POSIX</parameter>
      <parameter name="filePerProc">1</parameter>
      <parameter name="fsync">1</parameter>
      <parameter name="coldRead">evict</parameter>
      <parameter name="directIO" choices="0,1">0</parameter>
      <parameter name="blockSize">$bytesPerTask</parameter>
      <parameter name="repetitions" type="int">1</parameter>

      <parameter name="taskspernode" type="int" tag="!testbed+!full">1,2</parameter>
      <parameter name="bytesPerTask" tag="!testbed+!full">256m</parameter>

      <parameter name="nodes" type="int" tag="testbed">1,2,4</parameter>
      <parameter name="bytesPerTask" tag="testbed">64m</parameter>

      <parameter name="nodes" type="int" tag="full">1,2,4,8,16,32,64</parameter>
      <parameter name="taskspernode" type="int" tag="full">16</parameter>
      <parameter name="bytesPerTask" tag="full">1g</parameter>

      <parameter name="skip" mode="python">bool($directIO and "$api" != "POSIX")</parameter>
      <!-- With -C a task reads what another node wrote: GPFS, for one, keeps its own cache. -->
      <parameter name="options" separator="|||" mode="python">" ".join(filter(None, [
        "--posix.odirect" if $directIO else "",
        "-C" if $nodes > 1 and "$coldRead" == "evict" else "",
      ]))</parameter>
    </parameterset>

    <include from="common/ior.xml" path="step"/>
    <include from="common/bandwidths.xml" path="*"/>
  </benchmark>
</jube>
