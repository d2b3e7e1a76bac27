<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="mpiio-vs-hdf5" outpath="../runs/jube/mpiio-vs-hdf5">
    <comment>What do HDF5 and PnetCDF cost over MPI-IO, and which hints help?</comment>

    <parameterset name="study" init_with="common/ior.xml:ior">
      <parameter name="answer">hints</parameter>
      <parameter name="api" choices="MPIIO,HDF5,NCMPI">MPIIO,HDF5,NCMPI</parameter>
      <parameter name="baseline">MPIIO</parameter>
      <parameter name="collective" choices="0,1">0,1</parameter>
      <!-- Lists that depend on the arm spare JUBE most of what `skip` would drop. -->
      <parameter name="useFileView" choices="0,1" mode="python">
        "0,1" if "$api" == "MPIIO" else "0"
      </parameter>
      <parameter name="romio_ds" choices="automatic,enable,disable" mode="python" tag="!full">
        "automatic,disable" if $strided and "$ioComponent" == "romio" else "automatic"
      </parameter>
      <parameter name="romio_ds" choices="automatic,enable,disable" mode="python" tag="full">
        "automatic,enable,disable" if $strided and "$ioComponent" == "romio" else "automatic"
      </parameter>
      <parameter name="romio_cb" choices="automatic,enable,disable">automatic</parameter>
      <parameter name="ioComponent" choices="romio,ompio">romio</parameter>
      <!-- OMPIO takes none of ROMIO's hints. It offers a choice of collective algorithm. -->
      <parameter name="fcoll" mode="python"
                 choices="automatic,vulcan,dynamic,dynamic_gen2,individual">
        "automatic,vulcan,individual" if $collective and "$ioComponent" == "ompio" else "automatic"
      </parameter>
      <parameter name="filePerProc"
          fixed="this study is of a shared file; the recipe api-scaling measures a file per task">
        0
      </parameter>
      <parameter name="blockSize">$bytesPerTask</parameter>
      <!-- The published method timed the cache: set fsync to 0 and coldRead to none for that. -->
      <parameter name="fsync">1</parameter>
      <parameter name="coldRead">evict</parameter>
      <!-- IOR cannot sync HDF5 or PnetCDF, and all arms must sync alike. -->
      <parameter name="fsyncBy">afterwards</parameter>

      <parameter name="taskspernode" type="int" tag="!testbed+!full">2</parameter>
      <parameter name="transferSize" tag="!full">64k,4m</parameter>
      <parameter name="bytesPerTask" tag="!full">4m</parameter>
      <parameter name="repetitions" type="int" tag="!full">1</parameter>

      <parameter name="nodes" type="int" tag="testbed">2,4</parameter>

      <parameter name="nodes" type="int" tag="full">1,2,4,8,16,32,64</parameter>
      <parameter name="taskspernode" type="int" mode="python" tag="full">
        "2,4,8,16" if $nodes == 1 else "16"
      </parameter>
      <parameter name="transferSize" tag="full">256k,16m</parameter>
      <parameter name="bytesPerTask" tag="full">16m</parameter>
      <parameter name="repetitions" type="int" tag="full">5</parameter>

      <!-- ROMIO sieves only through a file view with gaps, as HDF5 sets for collective calls. -->
      <parameter name="strided" separator="|||">
        ($useFileView or "$api" == "HDF5" and $collective)
      </parameter>
      <!-- IOR resets -V, and -e, for HDF5 and PnetCDF. -->
      <parameter name="skip" mode="python">
        bool("$api" != "MPIIO" and ($useFileView or $fsync and "$fsyncBy" == "engine")
             or "$romio_ds" != "automatic" and not ($strided and "$ioComponent" == "romio")
             or "$romio_cb" != "automatic" and not ($collective and "$ioComponent" == "romio")
             or "$fcoll" != "automatic" and not ($collective and "$ioComponent" == "ompio"))
      </parameter>
      <parameter name="arm" mode="python"
                 fixed="set api, collective, useFileView, romio_ds, romio_cb or fcoll">
        " ".join(filter(None, [
          "$api",
          "collective" if $collective else "",
          "view" if $useFileView else "",
          "ds=$romio_ds" if "$romio_ds" != "automatic" else "",
          "cb=$romio_cb" if "$romio_cb" != "automatic" else "",
          "fcoll=$fcoll" if "$fcoll" != "automatic" else "",
        ]))
      </parameter>

      <!-- Open MPI's default component ignores romio_* hints, and ROMIO's name has a version. -->
      <parameter name="environment" separator="|||" mode="python">" ".join(word for word in [
        "OMPI_MCA_io=^ompio" if "$ioComponent" == "romio" else "OMPI_MCA_io=ompio",
        "OMPI_MCA_fcoll=$fcoll",
        "IOR_HINT__MPI__romio_ds_write=$romio_ds",
        "IOR_HINT__MPI__romio_ds_read=$romio_ds",
        "IOR_HINT__MPI__romio_cb_write=$romio_cb",
        "IOR_HINT__MPI__romio_cb_read=$romio_cb",
      ] if not word.endswith("=automatic"))</parameter>
      <parameter name="options" separator="|||" mode="python">" ".join(filter(None, [
        "-c" if $collective else "",
        "-V" if $useFileView else "",
      ]))</parameter>
    </parameterset>

    <include from="common/ior.xml" path="step"/>
    <include from="common/bandwidths.xml" path="*"/>
  </benchmark>
</jube>
