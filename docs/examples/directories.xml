<?xml version="1.0" encoding="UTF-8"?>
<!-- What does it cost when all tasks make their files in one directory? -->
<jube>
  <benchmark name="directories" outpath="out">
    <parameterset name="study" init_with="common/mdtest.xml:mdtest">
      <parameter name="arm">own,shared</parameter>
      <parameter name="baseline">own</parameter>
      <parameter name="dirPerTask" mode="python">int("$arm" == "own")</parameter>
      <parameter name="taskspernode">2</parameter>
      <parameter name="repetitions">1</parameter>
    </parameterset>
    <include from="common/mdtest.xml" path="*"/>
  </benchmark>
</jube>
