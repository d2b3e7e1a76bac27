<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="container-overhead" outpath="../runs/jube/container-overhead">
    <comment>What does running in an Apptainer image cost?</comment>

    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="answer">container</parameter>
      <parameter name="arm" choices="native,image">native,image</parameter>
      <parameter name="baseline">native</parameter>

      <parameter name="taskspernode" type="int" tag="!testbed+!full">2</parameter>
      <parameter name="transferSize" tag="!testbed+!full">4k,1m</parameter>
      <parameter name="bytesPerTask" tag="!testbed+!full">64m</parameter>

      <parameter name="nodes" type="int" tag="testbed">1,2</parameter>
      <parameter name="transferSize" tag="testbed">4k,1m</parameter>
      <parameter name="bytesPerTask" tag="testbed">64m</parameter>

      <parameter name="nodes" type="int" tag="full">1,2,4,8</parameter>
      <parameter name="taskspernode" type="int" tag="full">1,32</parameter>
      <parameter name="transferSize" tag="full">128k,4m</parameter>
      <parameter name="bytesPerTask" tag="full">512m</parameter>

      <!-- The first repetition also pages the program in. The median leaves that out. -->
      <parameter name="repetitions" type="int">5</parameter>
      <parameter name="filePerProc">1</parameter>

      <parameter name="container" separator="|||">${container_${arm}}</parameter>
      <parameter name="container_native" separator="|||"/>
      <parameter name="container_image" separator="|||">apptainer exec "$$IORIG_IMAGE"</parameter>
      <!-- By name in the image, since under JUBE alone the variable holds the host's path. -->
      <parameter name="programPath" separator="|||">${engine_${arm}}</parameter>
      <parameter name="engine_native" separator="|||">"$$IORIG_ENGINE"</parameter>
      <parameter name="engine_image" separator="|||">"$$(basename "$$IORIG_ENGINE")"</parameter>
    </parameterset>

    <include from="common/ior.xml" path="step"/>
    <include from="common/results.xml" path="*"/>
  </benchmark>
</jube>
