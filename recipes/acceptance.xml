<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="acceptance" outpath="../runs/jube/acceptance">
    <comment>Does the file system deliver what its contract says?</comment>

    <parameterset name="study" init_with="common/ior-and-mdtest.xml:both">
      <parameter name="answer">acceptance</parameter>
      <parameter name="workload" choices="stream,shared,random,files,small-files">
        stream,shared,random,files,small-files
      </parameter>
      <parameter name="arm" fixed="set workload">$workload</parameter>
      <parameter name="baseline" fixed="nothing is compared">$workload</parameter>
      <parameter name="point" separator="|||">workload nodes taskspernode</parameter>
      <parameter name="api" choices="POSIX,MPIIO">POSIX</parameter>
      <parameter name="repetitions" type="int">1</parameter>
      <parameter name="fsync">1</parameter>
      <parameter name="coldRead">evict</parameter>

      <!-- The sizes of the five workloads. -->
      <parameter name="streamSize" unit="bytes" min="8">2m</parameter>
      <parameter name="recordSize" unit="bytes" min="8">47008</parameter>
      <parameter name="randomSize" unit="bytes" min="8">4k</parameter>
      <parameter name="smallFileSize" unit="bytes" min="1">3901</parameter>
      <parameter name="directIO" choices="0,1">0</parameter>
      <!-- Through the page cache, random writes would reach the storage merged and in order. -->
      <parameter name="directRandom" choices="0,1">1</parameter>

      <!-- Two rules that the report checks. -->
      <parameter name="leastSeconds" type="int" min="0">300</parameter>
      <parameter name="leastMemoryFactor" type="float">1.5</parameter>

      <!-- The two small scales are rehearsals. Their ceilings keep a fast disk from filling, and
           their time limit keeps a slow one from taking long. -->
      <parameter name="taskspernode" type="int" tag="!testbed+!full">2</parameter>
      <parameter name="nodes" type="int" tag="testbed">1,4</parameter>
      <parameter name="stonewallSeconds" type="int" tag="!full">1</parameter>
      <parameter name="maxBytesPerTask" mode="python" tag="!full">
        {"stream": "128m", "shared": "64m"}.get("$workload", "16m")
      </parameter>
      <parameter name="maxFilesPerTask" type="int" mode="python" tag="!full">
        10000 if "$workload" == "files" else 2000
      </parameter>
      <!-- IOR 4 shuffles its offsets only within a block. -->
      <parameter name="randomBlock" unit="bytes" min="16" tag="!full">1m</parameter>

      <parameter name="nodes" type="int" tag="full">1,16</parameter>
      <parameter name="taskspernode" type="int" tag="full">16</parameter>
      <parameter name="stonewallSeconds" type="int" tag="full">300</parameter>
      <parameter name="randomBlock" unit="bytes" min="16" tag="full">256m</parameter>

      <!-- What follows from the workload. -->
      <parameter name="programKind" mode="python" fixed="set workload">
        "mdtest" if "$workload" in ("files", "small-files") else "ior"
      </parameter>
      <parameter name="metric" mode="python">
        {"stream": "bw_mib_s", "shared": "bw_mib_s", "random": "iops"}.get("$workload", "ops_per_s")
      </parameter>
      <parameter name="transferSize" mode="python" fixed="set streamSize, recordSize or randomSize">
        {"stream": "$streamSize", "shared": "$recordSize"}.get("$workload", "$randomSize")
      </parameter>
      <parameter name="blockSize" mode="python" fixed="set randomBlock">
        "$randomBlock" if "$workload" == "random" else "$transferSize"
      </parameter>
      <parameter name="filePerProc" mode="python" fixed="set workload">
        int("$workload" in ("stream", "random"))
      </parameter>
      <parameter name="fileSize" mode="python" fixed="set smallFileSize">
        "$smallFileSize" if "$workload" == "small-files" else "0"
      </parameter>
      <parameter name="dirPerTask" mode="python" fixed="set workload">
        int("$workload" == "files")
      </parameter>
      <!-- Unaligned records cannot be direct. -->
      <parameter name="isDirect" mode="python" fixed="set directIO">
        int("$api" == "POSIX" and
            {"stream": $directIO, "random": $directIO or $directRandom}.get("$workload", 0))
      </parameter>
      <!-- With -C a task reads what another node wrote. mdtest always has -N 1, which does so. -->
      <parameter name="options" separator="|||" mode="python"
                 fixed="it sets the workloads apart: set iorOptions or mdtestOptions">
        r"""$mdtestOptions""" if "$programKind" == "mdtest" else " ".join(filter(None, [
          "-C",
          "-Q 1",
          "-z" if "$workload" == "random" else "",
          "--posix.odirect" if $isDirect else "",
          r"""$iorOptions""",
        ]))
      </parameter>
      <parameter name="iorOptions" separator="|||"/>
      <parameter name="mdtestOptions" separator="|||"/>
    </parameterset>

    <!-- The rest serves a bare `jube run`, which makes one round. -->
    <include from="common/mdtest.xml" path="step"/>
    <include from="common/mdtest.xml" path="patternset"/>
    <patternset name="transfers">
      <pattern name="write_mib_s" type="float">^write +([\d.]+)</pattern>
      <pattern name="read_mib_s" type="float">^read +([\d.]+)</pattern>
      <pattern name="write_iops" type="float">^write +[\d.]+ +([\d.]+)</pattern>
      <pattern name="read_iops" type="float">^read +[\d.]+ +([\d.]+)</pattern>
    </patternset>
    <analyser name="rates">
      <use>transfers</use>
      <use>operations</use>
      <analyse step="launch"><file>stdout</file></analyse>
    </analyser>
    <result>
      <use>rates</use>
      <table name="rates" style="csv" sort="nodes,tasks">
        <column>workload</column>
        <column>nodes</column>
        <column>tasks</column>
        <column>write_mib_s</column>
        <column>read_mib_s</column>
        <column>write_iops</column>
        <column>read_iops</column>
        <column>create_per_s</column>
        <column>stat_per_s</column>
        <column>read_per_s</column>
        <column>remove_per_s</column>
      </table>
    </result>
  </benchmark>
</jube>
