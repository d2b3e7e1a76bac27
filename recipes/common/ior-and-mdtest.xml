<?xml version="1.0" encoding="UTF-8"?>
<!-- For a study that runs IOR at some points and mdtest at others, as `programKind` says.
     It has the parameters of ior.xml and mdtest.xml, and takes its step from mdtest.xml. -->
<jube>
  <parameterset name="both" init_with="common/ior.xml:ior">
    <include from="common/mdtest.xml" path="parameterset[@name='files']/parameter"/>
    <parameter name="programKind" choices="ior,mdtest">ior</parameter>

    <parameter name="iorPath" separator="|||">"$$IORIG_ENGINE"</parameter>
    <parameter name="programPath" separator="|||">${${programKind}Path}</parameter>
    <parameter name="programFlags" separator="|||">${${programKind}Flags}</parameter>
    <parameter name="phases" separator="|||">${${programKind}Phases}</parameter>
  </parameterset>
</jube>
