<?xml version="1.0" encoding="UTF-8"?>
<!-- The table of a bare `jube result`, with the columns of the published PDI study.
     A cell is the first repetition's; `iorig import` reads every repetition of a JUBE run. -->
<jube>
  <patternset name="phases">
    <pattern name="RDbw" type="float" unit="MiB">
      ^read(?: +[\d.]+){0} +([\d.]+)(?: +[\d.]+){9} *$
    </pattern>
    <pattern name="RDblock" type="float" unit="KiB">
      ^read(?: +[\d.]+){3} +([\d.]+)(?: +[\d.]+){6} *$
    </pattern>
    <pattern name="RDxfer" type="float" unit="KiB">
      ^read(?: +[\d.]+){4} +([\d.]+)(?: +[\d.]+){5} *$
    </pattern>
    <pattern name="RDopen" type="float" unit="s">
      ^read(?: +[\d.]+){5} +([\d.]+)(?: +[\d.]+){4} *$
    </pattern>
    <pattern name="RDrd" type="float" unit="s">
      ^read(?: +[\d.]+){6} +([\d.]+)(?: +[\d.]+){3} *$
    </pattern>
    <pattern name="RDclose" type="float" unit="s">
      ^read(?: +[\d.]+){7} +([\d.]+)(?: +[\d.]+){2} *$
    </pattern>
    <pattern name="RDtotal" type="float" unit="s">
      ^read(?: +[\d.]+){8} +([\d.]+)(?: +[\d.]+){1} *$
    </pattern>
    <pattern name="WRbw" type="float" unit="MiB">
      ^write(?: +[\d.]+){0} +([\d.]+)(?: +[\d.]+){9} *$
    </pattern>
    <pattern name="WRblock" type="float" unit="KiB">
      ^write(?: +[\d.]+){3} +([\d.]+)(?: +[\d.]+){6} *$
    </pattern>
    <pattern name="WRxfer" type="float" unit="KiB">
      ^write(?: +[\d.]+){4} +([\d.]+)(?: +[\d.]+){5} *$
    </pattern>
    <pattern name="WRopen" type="float" unit="s">
      ^write(?: +[\d.]+){5} +([\d.]+)(?: +[\d.]+){4} *$
    </pattern>
    <pattern name="WRwr" type="float" unit="s">
      ^write(?: +[\d.]+){6} +([\d.]+)(?: +[\d.]+){3} *$
    </pattern>
    <pattern name="WRclose" type="float" unit="s">
      ^write(?: +[\d.]+){7} +([\d.]+)(?: +[\d.]+){2} *$
    </pattern>
    <pattern name="WRtotal" type="float" unit="s">
      ^write(?: +[\d.]+){8} +([\d.]+)(?: +[\d.]+){1} *$
    </pattern>
  </patternset>

  <analyser name="analysis">
    <use>phases</use>
    <analyse step="launch"><file>stdout</file></analyse>
  </analyser>

  <result>
    <use>analysis</use>
    <table name="result" style="csv" sort="nodes,taskspernode,api,RDxfer">
      <column>nodes</column>
      <column>taskspernode</column>
      <column>tasks</column>
      <column title="API">api</column>
      <column>RDblock</column>
      <column>RDbw</column>
      <column>RDclose</column>
      <column>RDopen</column>
      <column>RDrd</column>
      <column>RDtotal</column>
      <column>RDxfer</column>
      <column>WRblock</column>
      <column>WRbw</column>
      <column>WRclose</column>
      <column>WRopen</column>
      <column>WRtotal</column>
      <column>WRwr</column>
      <column>WRxfer</column>
    </table>
  </result>
</jube>
