<?xml version="1.0" encoding="UTF-8"?>
<!-- What the studies of IOR share. docs/reference/recipes.md explains the conventions. -->
<jube>
  <parameterset name="ior" init_with="common/launch.xml:launch">
    <parameter name="api">POSIX</parameter>
    <parameter name="arm">$api</parameter>
    <parameter name="point" separator="|||">nodes taskspernode transferSize</parameter>

    <parameter name="transferSize" unit="bytes" min="8">1m</parameter>
    <parameter name="blockSize" unit="bytes" min="8">$transferSize</parameter>
    <parameter name="bytesPerTask" unit="bytes" min="8">32m</parameter>
    <parameter name="segmentCount" type="int" min="1" mode="python">
      max(1, $inBytes("$bytesPerTask") // $inBytes("$blockSize"))
    </parameter>
    <!-- A Python function that turns "4k" into 4096. -->
    <parameter name="inBytes" separator="|||">
      (lambda size: int(size.lower().rstrip("kmgt")) * 1024 ** (1 + "kmgt".find(size[-1].lower())))
    </parameter>
    <!-- Above 0, writing ends after this time and not at bytesPerTask; slower tasks catch up. -->
    <parameter name="stonewallSeconds" type="int" min="0">0</parameter>
    <!-- Where it ends at the latest. 0 is 2**22 transfers, whose offsets IOR 3.3 holds in memory. -->
    <parameter name="maxBytesPerTask" unit="bytes">0</parameter>
    <parameter name="repetitions" type="int" min="1">3</parameter>

    <parameter name="filePerProc" choices="0,1">0</parameter>
    <parameter name="fsync" choices="0,1">0</parameter>
    <!-- IOR cannot sync these two. Arms that are compared must sync in the same way. -->
    <parameter name="fsyncBy" choices="engine,afterwards" mode="python">
      "afterwards" if "$api".upper() in ("HDF5", "NCMPI") else "engine"
    </parameter>
    <parameter name="coldRead" choices="none,evict">none</parameter>
    <!-- Lustre only; 0 keeps the file system's default, and a count of -1 takes every target. -->
    <parameter name="stripeCount" type="int" min="-1">0</parameter>
    <parameter name="stripeSize" unit="bytes">0</parameter>

    <parameter name="programPath" separator="|||">"$$IORIG_ENGINE"</parameter>
    <parameter name="programFlags" separator="|||">$iorFlags</parameter>
    <parameter name="iorFlags" separator="|||">
      -a $api \
      -t $transferSize \
      -b $blockSize \
      $iorAmount \
      $switches \
      $options \
      -o "$$IORIG_DATA/$dataFile"
    </parameter>
    <parameter name="iorAmount" separator="|||" mode="python">" ".join([
      "-s $mostSegments",
      "-D $stonewallSeconds",
      "-O stoneWallingWearOut=1",
      "-O stoneWallingStatusFile=stonewall-count",
    ] if $stonewallSeconds else [
      "-s $segmentCount",
    ])</parameter>
    <parameter name="mostSegments" separator="|||" mode="python">
      max(1, ($inBytes("$maxBytesPerTask") or 2**22 * $inBytes("$transferSize"))
             // $inBytes("$blockSize"))
    </parameter>
    <parameter name="dataFile" separator="|||">data</parameter>
    <parameter name="switches" separator="|||" mode="python">" ".join(filter(None, [
      "-k",
      "-F" if $filePerProc else "",
      "-e" if $fsync else "",
      "-w",
      "-r",
      "-i $repetitions",
    ]))</parameter>
    <!-- A study's own flags. -->
    <parameter name="options" separator="|||"/>

    <!-- The slots of launch.xml, with wrapper.sh around the launcher. -->
    <parameter name="command" separator="|||">
      $listHints $environment \
      $launchWrapper $phases \
      $launcher \
      $container \
      $rankWrapper :: \
      $programPath \
      $programFlags
    </parameter>
    <!-- ROMIO then says that it ran, and with which hints. It would for each file of many. -->
    <parameter name="listHints" separator="|||" mode="python">
      ("ROMIO_PRINT_HINTS=1"
       if "$api".upper() in ("MPIIO", "HDF5", "NCMPI") and not $filePerProc else "")
    </parameter>

    <parameter name="phases" separator="|||">$iorPhases</parameter>
    <parameter name="iorPhases" separator="|||">
      $wrapper ior $repetitions $coldRead $fsyncBy $node_launcher ::
    </parameter>
    <parameter name="evict" separator="|||">$wrapper evict $node_launcher</parameter>
    <parameter name="striping" separator="|||" mode="python">
      "" if "$stripeCount $stripeSize" == "0 0" else r"""$wrapper stripe $stripeCount $stripeSize"""
    </parameter>
    <parameter name="prepare" separator="|||">$striping</parameter>
  </parameterset>

  <!-- This serves a bare `jube run`. iorig runs the commands itself. -->
  <step name="launch" active="'$skip'.lower() not in ('true', '1')">
    <include from="common/launch.xml" path="step/use"/>
    <do>$allocate bash launch.sh ior</do>
  </step>
</jube>
