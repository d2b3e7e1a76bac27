<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="api-scaling" outpath="../runs/jube/api-scaling">
    <comment>How many tasks should do I/O, to which files, through which API?</comment>

    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="answer">scaling</parameter>
      <parameter name="api" choices="POSIX,MPIIO,HDF5,NCMPI">POSIX,MPIIO,HDF5,NCMPI</parameter>
      <parameter name="strategy" choices="master,shared,collective,per-task">
        master,shared,per-task
      </parameter>
      <parameter name="arm" fixed="set api and strategy">$api $strategy</parameter>
      <parameter name="baseline">POSIX shared</parameter>
      <parameter name="filePerProc" mode="python" fixed="set strategy">
        int("$strategy" == "per-task")
      </parameter>
      <!-- One segment: HDF5 would make a dataset of each. -->
      <parameter name="blockSize">$bytesPerTask</parameter>
      <!-- The published method timed the cache: set fsync to 0 and coldRead to none for that. -->
      <parameter name="fsync">1</parameter>
      <parameter name="coldRead">evict</parameter>
      <!-- IOR cannot sync HDF5 or PnetCDF, and all arms must sync alike. -->
      <parameter name="fsyncBy">afterwards</parameter>

      <parameter name="taskspernode" type="int" tag="!testbed+!full">1,2</parameter>
      <parameter name="bytesPerTask" tag="!full">8m</parameter>
      <parameter name="repetitions" type="int" tag="!full">1</parameter>

      <parameter name="nodes" type="int" tag="testbed">1,2,4</parameter>

      <parameter name="nodes" type="int" tag="full">1,2,4,8,16,32,64</parameter>
      <parameter name="taskspernode" type="int" mode="python" tag="full">
        "1,2,4,8,16" if $nodes == 1 else "16"
      </parameter>
      <parameter name="bytesPerTask" tag="full">16m</parameter>

      <!-- IOR refuses -F for PnetCDF, and resets -c for POSIX and -e for HDF5 and PnetCDF. -->
      <parameter name="skip" mode="python">
        bool(("$api", "$strategy") in (("NCMPI", "per-task"), ("POSIX", "collective"))
             or $fsync and "$fsyncBy" == "engine" and "$api" in ("HDF5", "NCMPI"))
      </parameter>
      <!-- Of two -a, the later holds. -->
      <parameter name="options" separator="|||" mode="python">{
        "master": "-a MASTER --master.api=$api",
        "collective": "-c",
      }.get("$strategy", "")</parameter>
    </parameterset>

    <include from="common/ior.xml" path="step"/>
    <include from="common/bandwidths.xml" path="*"/>
  </benchmark>
</jube>
