<?xml version="1.0" encoding="UTF-8"?>
<!-- For metadata, measured by mdtest or iorig-mdbench. docs/reference/metadata.md explains it. -->
<jube>
  <!-- What ior-and-mdtest.xml takes over too. -->
  <parameterset name="files" init_with="common/launch.xml:launch">
    <parameter name="filesPerTask" type="int" min="1">10000</parameter>
    <!-- Where creating ends at the latest, under stonewallSeconds. -->
    <parameter name="maxFilesPerTask" type="int" min="1">100000000</parameter>
    <parameter name="fileSize" unit="bytes">0</parameter>
    <parameter name="dirPerTask" choices="0,1">1</parameter>

    <parameter name="mdtestPath" separator="|||">"$$IORIG_MDTEST"</parameter>
    <parameter name="mdtestFlags" separator="|||">
      -F \
      -N 1 \
      -P \
      $mdtestSwitches \
      $options \
      -d "$$IORIG_DATA/files"
    </parameter>
    <parameter name="mdtestSwitches" separator="|||" mode="python">" ".join(filter(None, [
      "-n $maxFilesPerTask" if $stonewallSeconds else "-n $filesPerTask",
      "-W $stonewallSeconds -x stonewall-count" if $stonewallSeconds else "",
      "-u" if $dirPerTask else "",
      "-Y" if $fsync else "",
      "-C -T -r",
      "-E -w $fileSize -e $fileSize" if "$fileSize" != "0" else "",
    ]))</parameter>
    <parameter name="mdtestPhases" separator="|||">$wrapper mdtest $repetitions</parameter>
  </parameterset>

  <parameterset name="mdtest" init_with="common/mdtest.xml:files">
    <parameter name="programKind" fixed="it names what reads the output">mdtest</parameter>
    <parameter name="point" separator="|||">nodes taskspernode</parameter>
    <parameter name="repetitions" type="int" min="1">3</parameter>
    <parameter name="fsync" choices="0,1">1</parameter>
    <!-- Above 0, creating ends after this time and not at filesPerTask; slower tasks catch up. -->
    <parameter name="stonewallSeconds" type="int" min="0">0</parameter>
    <!-- A study's own flags. -->
    <parameter name="options" separator="|||"/>
    <parameter name="prepare" separator="|||"/>

    <!-- The slots of launch.xml, with wrapper.sh around the launcher. -->
    <parameter name="programPath" separator="|||">$mdtestPath</parameter>
    <parameter name="programFlags" separator="|||">$mdtestFlags</parameter>
    <parameter name="command" separator="|||">
      $environment \
      $launchWrapper $mdtestPhases \
      $launcher \
      $container \
      $rankWrapper :: \
      $programPath \
      $programFlags
    </parameter>
  </parameterset>

  <!-- The rest serves a bare `jube run`. iorig runs the commands itself. -->
  <step name="launch" active="'$skip'.lower() not in ('true', '1')">
    <include from="common/launch.xml" path="step/use"/>
    <do>$allocate bash launch.sh $programKind</do>
  </step>

  <!-- For `jube result`, in operations per second. A cell is the first repetition's, and empty for
       a phase that did not run. -->
  <patternset name="operations">
    <pattern name="create_per_s" type="float">File creation[ :]+(?!0\.000)$jube_pat_fp</pattern>
    <pattern name="stat_per_s" type="float">File stat[ :]+(?!0\.000)$jube_pat_fp</pattern>
    <pattern name="read_per_s" type="float">File read[ :]+(?!0\.000)$jube_pat_fp</pattern>
    <pattern name="remove_per_s" type="float">File removal[ :]+(?!0\.000)$jube_pat_fp</pattern>
  </patternset>
  <analyser name="metadata">
    <use>operations</use>
    <analyse step="launch"><file>stdout</file></analyse>
  </analyser>
  <result>
    <use>metadata</use>
    <table name="metadata" style="csv" sort="tasks,arm">
      <column>nodes</column>
      <column>tasks</column>
      <column>arm</column>
      <column>create_per_s</column>
      <column>stat_per_s</column>
      <column>read_per_s</column>
      <column>remove_per_s</column>
    </table>
  </result>
</jube>
