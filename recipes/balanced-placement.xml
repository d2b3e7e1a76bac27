<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="balanced-placement" outpath="../runs/jube/balanced-placement">
    <comment>What does balancing files over the storage targets gain?</comment>

    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="answer">placement</parameter>
      <parameter name="arm" choices="default,BPIO,ADIOS2,ADIOS2+BPIO">
        default,BPIO,ADIOS2,ADIOS2+BPIO
      </parameter>
      <!-- What each arm stands for: its API, and who picks the targets of its files. -->
      <parameter name="armSettings" separator="|||" mode="python">{
        "default": ("$interface", "filesystem"),
        "BPIO": ("$interface", "library"),
        "ADIOS2": ("ADIOS2", "filesystem"),
        "ADIOS2+BPIO": ("ADIOS2", "library"),
      }["$arm"]</parameter>
      <parameter name="baseline">default</parameter>
      <parameter name="interface" choices="POSIX,MPIIO">POSIX,MPIIO</parameter>
      <parameter name="point" separator="|||">nodes taskspernode interface</parameter>

      <parameter name="taskspernode" type="int" tag="!testbed+!full">2</parameter>
      <parameter name="bytesPerTask" tag="!full">8m</parameter>

      <!-- A file for each of the testbed's eight OSTs. -->
      <parameter name="nodes" type="int" tag="testbed">4</parameter>
      <parameter name="taskspernode" type="int" tag="testbed">2</parameter>
      <parameter name="repetitions" type="int" tag="testbed">1</parameter>

      <parameter name="nodes" type="int" tag="full">
        8,16,32,64,128,256,512,1024,2048,4096
      </parameter>
      <parameter name="bytesPerTask" tag="full">4g</parameter>

      <!-- Of ADIOS2 over MPIIO: one, or enough for eight in all. Fewer seldom share an OST. -->
      <parameter name="subfilesPerNode" type="int" min="1" mode="python">
        min($taskspernode, (8 + $nodes - 1) // $nodes)
      </parameter>
      <!-- Processes of another job, each creating files of this size for as long as ours runs. -->
      <parameter name="competitors" type="int" min="0">0</parameter>
      <parameter name="competitorBytes" unit="bytes">0</parameter>
      <!-- Where to make the folders that stand in for OSTs, separated by colons. -->
      <parameter name="directories"/>
      <!-- More settings for the library, as iorig-placement takes them. -->
      <parameter name="placement" separator="|||"/>
      <parameter name="readBack" choices="0,1">0</parameter>

      <parameter name="api" mode="python" fixed="set arm and interface">$armSettings[0]</parameter>
      <parameter name="placedBy" separator="|||" mode="python" fixed="set arm">
        $armSettings[1]
      </parameter>
      <!-- ADIOS2 makes a subfile for each task, or for each aggregator, in one data set. -->
      <parameter name="filePerProc" mode="python" fixed="each task has a file or a subfile">
        int("$api" != "ADIOS2")
      </parameter>
      <parameter name="options" separator="|||" mode="python">{
        ("ADIOS2", "POSIX"): "--adios2.method=posix",
        ("ADIOS2", "MPIIO"): "--adios2.method=aggregate --adios2.aggregators=%d"
                             % ($nodes * $subfilesPerNode),
      }.get(("$api", "$interface"), "")</parameter>
      <parameter name="blockSize">$bytesPerTask</parameter>
      <parameter name="fsync">1</parameter>
      <parameter name="coldRead" fixed="set readBack=1, which reads on other nodes">none</parameter>
      <!-- The script adds -i. -->
      <parameter name="switches" separator="|||" mode="python">" ".join(filter(None, [
        "-k",
        "-F" if $filePerProc else "",
        "-e" if $fsync else "",
        "-w",
        "-r -R -C" if $readBack else "",
      ]))</parameter>

      <!-- The same layout in every arm, whatever the site's default. Only the targets differ. -->
      <parameter name="stripesPerFile" type="int" min="1">1</parameter>
      <parameter name="stripeBytes" unit="bytes" min="65536">1m</parameter>
      <parameter name="stripeCount" fixed="set stripesPerFile">0</parameter>
      <parameter name="stripeSize" fixed="set stripeBytes">0</parameter>

      <parameter name="dataFile" separator="|||">job/data</parameter>
      <parameter name="launchWrapper" separator="|||">
        bash "$jube_benchmark_home/balanced-placement.sh" \
        $repetitions \
        $stripesPerFile \
        $stripeBytes \
        $competitors \
        $competitorBytes \
        "$directories" \
        $placement -- \
        $node_launcher --
      </parameter>
      <parameter name="rankWrapper" separator="|||">${by_${placedBy}}</parameter>
      <parameter name="by_filesystem" separator="|||"/>
      <parameter name="by_library" separator="|||">
        iorig-placement run $placement $surveyed "$$IORIG_DATA/job" --
      </parameter>
      <!-- The script surveys once for all ranks, but not directories, which may differ by node. -->
      <parameter name="surveyed" separator="|||" mode="python">
        "" if r"""$directories""" else '--site="$$IORIG_DATA/survey" --survey=0'
      </parameter>
    </parameterset>

    <include from="common/ior.xml" path="step"/>
    <include from="common/bandwidths.xml" path="*"/>
  </benchmark>
</jube>
