<?xml version="1.0" encoding="UTF-8"?>
<!-- The table of a bare `jube result`: each arm's best repetition. `iorig import` reads them all,
     and adds to a write the time of a sync that followed it, which is a column of its own here. -->
<jube>
  <patternset name="bandwidths">
    <pattern name="write" type="float" unit="MiB/s">^write +([\d.]+)</pattern>
    <pattern name="read" type="float" unit="MiB/s">^read +([\d.]+)</pattern>
    <pattern name="sync" type="float" unit="s">^Synced afterwards +: ([\d.]+)</pattern>
  </patternset>

  <analyser name="analysis">
    <use>bandwidths</use>
    <analyse step="launch"><file>stdout</file></analyse>
  </analyser>

  <result>
    <use>analysis</use>
    <table name="result" style="csv" sort="tasks,transferSize,arm">
      <column>nodes</column>
      <column>tasks</column>
      <column>transferSize</column>
      <column>arm</column>
      <column>write_max</column>
      <column>read_max</column>
      <column>sync_max</column>
    </table>
  </result>
</jube>
