<?xml version="1.0" encoding="UTF-8"?>
<!-- What every recipe has, whichever program it runs. Recipes build on command.xml or ior.xml. -->
<jube>
  <parameterset name="launch">
    <parameter name="skip">false</parameter>
    <!-- What is judged. Empty leaves that to the program. -->
    <parameter name="metric"/>

    <parameter name="nodes" type="int" min="1">1</parameter>
    <parameter name="taskspernode" type="int" min="1">1</parameter>
    <parameter name="tasks" type="int" mode="python" fixed="set nodes and taskspernode">
      $nodes * $taskspernode
    </parameter>

    <!-- The slots. The site gives `launcher`, and the option "image" fills `container`. -->
    <parameter name="environment" separator="|||"/>
    <parameter name="launchWrapper" separator="|||"/>
    <parameter name="container" separator="|||"/>
    <parameter name="rankWrapper" separator="|||"/>
    <parameter name="programPath" separator="|||"/>
    <parameter name="programFlags" separator="|||"/>
    <parameter name="command" separator="|||">
      $environment \
      $launchWrapper \
      $launcher \
      $container \
      $rankWrapper \
      $programPath \
      $programFlags
    </parameter>
    <!-- A bare `jube run` finds no script beside a recipe of your own, so its step copies it. -->
    <parameter name="wrapper" separator="|||">
      bash "$${IORIG_WRAPPER:-$jube_benchmark_home/common/wrapper.sh}"
    </parameter>
  </parameterset>

  <!-- The rest serves a bare `jube run`. iorig runs the commands itself. -->
  <fileset name="scripts">
    <copy name="launch.in">launch.sh</copy>
    <copy>wrapper.sh</copy>
  </fileset>
  <substituteset name="parameters">
    <iofile in="launch.in" out="launch.sh"/>
    <sub source="@exported@" dest="$jube_wp_envlist"/>
    <sub source="@scratch@" dest="$scratch"/>
    <sub source="# @prologue@" dest="$prologue"/>
    <sub source="# @prepare@" dest="$prepare"/>
    <sub source="# @command@" dest="$command"/>
  </substituteset>
  <step name="launch" active="'$skip'.lower() not in ('true', '1')">
    <use>study</use>
    <use from="platform.xml">site</use>
    <use from="common/launch.xml">scripts</use>
    <use from="common/launch.xml">parameters</use>
    <do>$allocate bash launch.sh any</do>
  </step>
</jube>
