<?xml version="1.0" encoding="UTF-8"?>
<!-- The step that stored runs and copies of an earlier common/ior.xml hold. It is never run: it
     tells constructs.py which lines do only what iorig does by itself. -->
<jube>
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
