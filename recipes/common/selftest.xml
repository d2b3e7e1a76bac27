<?xml version="1.0" encoding="UTF-8"?>
<!-- What `iorig doctor` runs as its selftest, with `api` set to all that the engine offers. -->
<jube>
  <benchmark name="selftest" outpath="selftest">
    <comment>Does every API write, read and verify on two ranks?</comment>
    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="baseline">POSIX</parameter>
      <parameter name="taskspernode" type="int">2</parameter>
      <!-- IOR's HDF5 backend verifies a read only with an even number of transfers in a block. -->
      <parameter name="transferSize">256k</parameter>
      <parameter name="blockSize">1m</parameter>
      <parameter name="bytesPerTask">2m</parameter>
      <parameter name="repetitions" type="int">1</parameter>
      <parameter name="options">-W -R -G 271828</parameter>
    </parameterset>
    <include from="common/ior.xml" path="step"/>
  </benchmark>
</jube>
