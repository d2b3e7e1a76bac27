<?xml version="1.0" encoding="UTF-8"?>
<!-- The table of a bare `jube result`: each arm's best repetition. `iorig import` reads them all. -->
<jube>
  <patternset name="bandwidths">
    <pattern name="write" type="float" unit="MiB/s">^Max Write: +([\d.]+)</pattern>
    <pattern name="read" type="float" unit="MiB/s">^Max Read: +([\d.]+)</pattern>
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
    </table>
  </result>
</jube>
