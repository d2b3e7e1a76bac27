<?xml version="1.0" encoding="UTF-8"?>
<!-- What the studies share. docs/recipes.md explains the conventions. -->
<jube>
  <parameterset name="ior">
    <parameter name="api">POSIX</parameter>
    <parameter name="arm">$api</parameter>
    <parameter name="point" separator="|||">nodes taskspernode transferSize</parameter>
    <parameter name="skip">false</parameter>

    <parameter name="nodes" type="int" min="1">1</parameter>
    <parameter name="taskspernode" type="int" min="1">1</parameter>
    <parameter name="tasks" type="int" mode="python" fixed="set nodes and taskspernode">$nodes * $taskspernode</parameter>

    <parameter name="transferSize" unit="bytes" min="8">1m</parameter>
    <parameter name="blockSize" unit="bytes" min="8">$transferSize</parameter>
    <parameter name="bytesPerTask" unit="bytes" min="8">32m</parameter>
    <parameter name="segmentCount" type="int" min="1" mode="python">
      max(1, (int("$bytesPerTask".rstrip("kmgt")) * 1024 ** (1 + "kmgt".find("$bytesPerTask"[-1])))
          // (int("$blockSize".rstrip("kmgt")) * 1024 ** (1 + "kmgt".find("$blockSize"[-1]))))
    </parameter>
    <parameter name="repetitions" type="int" min="1">3</parameter>

    <parameter name="filePerProc" choices="0,1">0</parameter>
    <parameter name="fsync" choices="0,1">0</parameter>
    <parameter name="coldRead" choices="none,evict">none</parameter>
    <!-- Lustre only; 0 keeps the file system's default, and a count of -1 takes every target. -->
    <parameter name="stripeCount" type="int" min="-1">0</parameter>
    <parameter name="stripeSize" unit="bytes">0</parameter>

    <!-- For a study to restate: NAME=VALUE words before the launcher, and more flags for IOR. -->
    <parameter name="environment" separator="|||"/>
    <parameter name="options" separator="|||"/>

    <parameter name="prepare" separator="|||">$striping</parameter>
    <parameter name="striping" separator="|||" mode="python">
      ("" if ("$stripeCount", "$stripeSize") == ("0", "0")
       else 'lfs setstripe -c $stripeCount -S $stripeSize "$$IORIG_DATA"')
    </parameter>
    <parameter name="switches" separator="|||" mode="python">
      "-k" + " -F" * $filePerProc + " -e" * $fsync + " -w -r -i $repetitions" * ("$coldRead" == "none")
    </parameter>
    <!-- Drops the data from every node's cache, without root. Only clean pages can be dropped. -->
    <parameter name="evict" separator="|||">$node_launcher find "$$IORIG_DATA" -type f -exec dd of={} count=0 conv=notrunc,fdatasync oflag=nocache status=none ';'</parameter>
    <parameter name="cold" separator="|||" mode="python">
      ("" if "$coldRead" == "none" else
       """cold() { for _ in {1..$repetitions}; do env "$$@" -w -i 1 &amp;&amp; $evict &amp;&amp; env "$$@" -r -i 1 || return; done; }; cold""")
    </parameter>
    <parameter name="command" separator="|||">$cold $environment $launcher "$$IORIG_ENGINE" -a $api -t $transferSize -b $blockSize -s $segmentCount $switches $options -o "$$IORIG_DATA/data"</parameter>
  </parameterset>

  <!-- The rest serves a bare `jube run` and `jube result`. iorig runs the commands itself. -->
  <step name="launch" active="'$skip'.lower() not in ('true', '1')">
    <use>study</use>
    <use from="platform.xml">site</use>
    <do>cat >launch.sh &lt;&lt;'END_OF_LAUNCH'
set -e
$prologue
scratch="$scratch"
IORIG_ENGINE=$${IORIG_ENGINE:-$$(command -v ior || command -v iorig-bench)}
IORIG_DATA=$$(mktemp -d "$${scratch:-$$PWD}/data.XXXXXX")
export IORIG_ENGINE IORIG_DATA
trap 'rm -rf "$$IORIG_DATA"' EXIT
$prepare
$command
END_OF_LAUNCH
$allocate bash launch.sh</do>
  </step>
</jube>
