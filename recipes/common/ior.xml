<?xml version="1.0" encoding="UTF-8"?>
<!-- What the studies share. docs/reference/recipes.md explains the conventions. -->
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
      max(1, (int("$bytesPerTask".lower().rstrip("kmgt")) * 1024 ** (1 + "kmgt".find("$bytesPerTask"[-1].lower())))
          // (int("$blockSize".lower().rstrip("kmgt")) * 1024 ** (1 + "kmgt".find("$blockSize"[-1].lower()))))
    </parameter>
    <parameter name="repetitions" type="int" min="1">3</parameter>

    <parameter name="filePerProc" choices="0,1">0</parameter>
    <parameter name="fsync" choices="0,1">0</parameter>
    <!-- IOR cannot sync these two. Arms that are compared must sync in the same way. -->
    <parameter name="fsyncBy" choices="engine,afterwards" mode="python">"afterwards" if "$api".upper() in ("HDF5", "NCMPI") else "engine"</parameter>
    <parameter name="coldRead" choices="none,evict">none</parameter>
    <!-- Lustre only; 0 keeps the file system's default, and a count of -1 takes every target. -->
    <parameter name="stripeCount" type="int" min="-1">0</parameter>
    <parameter name="stripeSize" unit="bytes">0</parameter>

    <!-- For a study to restate: NAME=VALUE words before the launcher, and more flags for IOR. -->
    <parameter name="environment" separator="|||"/>
    <parameter name="options" separator="|||"/>

    <!-- A bare `jube run` finds no script beside a recipe of your own, so its step makes a copy. -->
    <parameter name="wrapper" separator="|||">bash "$${IORIG_WRAPPER:-$jube_benchmark_home/common/wrapper.sh}"</parameter>
    <parameter name="prepare" separator="|||">$striping</parameter>
    <parameter name="striping" separator="|||" mode="python">
      "" if ("$stripeCount", "$stripeSize") == ("0", "0") else r""" $wrapper stripe $stripeCount $stripeSize """.strip()
    </parameter>
    <parameter name="evict" separator="|||">$wrapper evict $node_launcher</parameter>
    <parameter name="switches" separator="|||" mode="python">
      "-k" + " -F" * $filePerProc + " -e" * $fsync + " -w -r -i $repetitions"
    </parameter>
    <!-- ROMIO then says that it ran, and with which hints. It would do so for each file of many. -->
    <parameter name="listHints" separator="|||" mode="python">
      "ROMIO_PRINT_HINTS=1" if "$api".upper() in ("MPIIO", "HDF5", "NCMPI") and not $filePerProc else ""
    </parameter>
    <parameter name="phases" separator="|||">$wrapper ior $repetitions $coldRead $fsyncBy $node_launcher ::</parameter>
    <parameter name="command" separator="|||">$listHints $environment $phases $launcher :: "$$IORIG_ENGINE" -a $api -t $transferSize -b $blockSize -s $segmentCount $switches $options -o "$$IORIG_DATA/data"</parameter>
  </parameterset>

  <!-- The rest serves a bare `jube run` and `jube result`. iorig runs the commands itself. -->
  <fileset name="scripts">
    <copy>wrapper.sh</copy>
  </fileset>
  <step name="launch" active="'$skip'.lower() not in ('true', '1')">
    <use>study</use>
    <use from="platform.xml">site</use>
    <use from="common/ior.xml">scripts</use>
    <do>cat >launch.sh &lt;&lt;'END_OF_LAUNCH'
set -e
# As under iorig, an exported parameter outranks the prologue, and `prepare` has its own shell.
_exported=$$(for _name in $$(tr , ' ' &lt;&lt;&lt;"$jube_wp_envlist"); do declare -p "$$_name"; done)
$prologue
eval "$$_exported"
scratch="$scratch"
IORIG_ENGINE=$${IORIG_ENGINE:-$$(command -v ior || command -v iorig-bench)}
IORIG_DATA=$$(mktemp -d "$${scratch:-$$PWD}/data.XXXXXX")
export IORIG_ENGINE IORIG_DATA
IORIG_WRAPPER=$$PWD/wrapper.sh
# IOR 4 starts MPI even for its help, which may fail here. So its file is searched first.
unset IORIG_IOR_RELEASE
if grep -qs warningAsErrors "$$(command -v "$$IORIG_ENGINE")" ||
    "$$IORIG_ENGINE" -h 2>&amp;1 | grep -q warningAsErrors; then
    export IORIG_IOR_RELEASE=4
fi
trap 'rm -rf "$$IORIG_DATA"' EXIT
( :
$prepare
)
$command
# After an unknown flag, IOR may run on without it, or exit with 0.
if grep -s 'Error invalid argument' "$${IORIG_WRAPPER%/*}/stdout" >&amp;2; then exit 1; fi
END_OF_LAUNCH
$allocate bash launch.sh</do>
  </step>
</jube>
