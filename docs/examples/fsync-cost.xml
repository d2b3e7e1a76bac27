<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <benchmark name="fsync-cost" outpath="out">
    <comment>What does a sync after every write cost?</comment>
    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="arm">buffered,synced</parameter>
      <parameter name="baseline">buffered</parameter>
      <parameter name="bytesPerTask">8m</parameter>
      <parameter name="options" mode="python">"-Y" if "$arm" == "synced" else ""</parameter>
    </parameterset>
    <include from="common/ior.xml" path="step"/>
  </benchmark>
</jube>
