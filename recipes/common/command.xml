<?xml version="1.0" encoding="UTF-8"?>
<!-- For any program. A launch succeeds by its exit status, and its metrics are its wall time and
     the recipe's patterns. Give `command`, or fill the slots of launch.xml. -->
<jube>
  <parameterset name="command" init_with="common/launch.xml:launch">
    <parameter name="programKind" fixed="it names what reads the output">command</parameter>
    <parameter name="point" separator="|||">nodes taskspernode</parameter>
    <parameter name="metric">wall_s</parameter>
    <parameter name="better" choices="lower,higher">lower</parameter>
    <parameter name="prepare" separator="|||"/>
    <!-- Where `prepare` and `command` run. Empty: in the launch's own folder. -->
    <parameter name="directory"/>
    <!-- Files that must not change before a run is resumed. -->
    <parameter name="executables"/>
  </parameterset>

  <!-- The rest serves a bare `jube run`. iorig runs the commands itself. -->
  <step name="launch" active="'$skip'.lower() not in ('true', '1')">
    <include from="common/launch.xml" path="step/use"/>
    <do>$allocate bash launch.sh any "$directory"</do>
  </step>

  <!-- For `jube result`, include this file with path="*", and name the patternset `metrics`. -->
  <patternset name="wall_time">
    <pattern name="wall_s" type="float" unit="s">\A$jube_pat_fp</pattern>
  </patternset>
  <!-- JUBE has no table of all patterns, so `value` is the one that `metric` names. -->
  <patternset name="judged">
    <pattern name="value" mode="text">${${metric}}</pattern>
  </patternset>
  <analyser name="analysis">
    <use>judged</use>
    <analyse step="launch">
      <file use="wall_time">wall_s</file>
      <file use="metrics">stdout</file>
      <file use="metrics">stderr</file>
    </analyse>
  </analyser>
  <result>
    <use>analysis</use>
    <table name="result" style="csv" sort="tasks,arm">
      <column>nodes</column>
      <column>tasks</column>
      <column>arm</column>
      <column>wall_s</column>
      <column>metric</column>
      <column>value</column>
    </table>
  </result>
</jube>
