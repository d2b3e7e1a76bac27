<?xml version="1.0" encoding="UTF-8"?>
<jube>
  <!-- Searched last: give another site with jube's include-path option. -->
  <include-path>../sites/local</include-path>

  <benchmark name="collective-aggregation" outpath="../runs/jube/collective-aggregation">
    <comment>Does topology-aware two-phase I/O beat stock MPI-IO?</comment>

    <parameterset name="study" init_with="common/launch.xml:launch">
      <parameter name="answer">aggregation</parameter>
      <parameter name="programKind" fixed="it names what reads the output">hpio</parameter>
      <!-- ompio, vulcan or romio-K; or ours, as library, ORDER-K or packed-K. There are K
           aggregators for each node. -->
      <parameter name="arm" tag="!testbed+!full">
        romio-1,romio-4,ompio,vulcan,library,nd_rank_shift-1,nd_rank_shift-4
      </parameter>
      <parameter name="arm" tag="testbed">
        romio-1,romio-4,ompio,vulcan,library,
        normal-4,ring-4,nd_shift-4,nd_rank_shift-4,nd_rank_shift-1,packed-1
      </parameter>
      <parameter name="arm" tag="full">
        romio-1,romio-4,ompio,vulcan,library,packed-1,
        normal-1,normal-4,normal-12,
        ring-1,ring-4,ring-12,
        nd_shift-1,nd_shift-4,nd_shift-12,
        nd_rank_shift-1,nd_rank_shift-4,nd_rank_shift-12
      </parameter>
      <parameter name="baseline">romio-1</parameter>
      <parameter name="point" separator="|||">nodes taskspernode layout</parameter>

      <parameter name="nodes" type="int" min="1" tag="!testbed+!full">1</parameter>
      <parameter name="taskspernode" type="int" min="1" tag="!testbed+!full">2</parameter>
      <parameter name="regionCount" type="int" min="1" tag="!testbed+!full">32768</parameter>

      <!-- With two nodes there is only one other, and three of the orders are the same. -->
      <parameter name="nodes" type="int" min="1" tag="testbed">3</parameter>
      <parameter name="taskspernode" type="int" min="1" tag="testbed">4</parameter>
      <parameter name="regionCount" type="int" min="1" tag="testbed">8192</parameter>

      <parameter name="nodes" type="int" min="1" tag="full">4,32,64</parameter>
      <parameter name="taskspernode" type="int" min="1" tag="full">12</parameter>
      <parameter name="regionCount" type="int" min="1" tag="full">262144</parameter>

      <parameter name="layout" choices="block,cyclic">block,cyclic</parameter>
      <parameter name="skip" mode="python">$nodes == 1 and "$layout" == "cyclic"</parameter>

      <parameter name="regionSize" unit="bytes" min="1">256</parameter>
      <parameter name="regionSpacing" unit="bytes">128</parameter>
      <!-- Collective calls in each repetition. -->
      <parameter name="segmentCount" type="int" min="1">1</parameter>
      <parameter name="memorySide" choices="contiguous,strided">contiguous</parameter>
      <parameter name="fileSide" choices="contiguous,strided">strided</parameter>
      <parameter name="repetitions" type="int" min="1">3</parameter>
      <!-- The published method timed the cache: set fsync to 0 and coldRead to none for that. -->
      <parameter name="fsync" choices="0,1">1</parameter>
      <parameter name="coldRead" choices="none,evict">evict</parameter>
      <!-- The benchmark is its file's only writer, so every arm may rewrite gaps. At 0, none does. -->
      <parameter name="soleWriter" choices="0,1">1</parameter>
      <parameter name="targetWriters" type="int" min="0">0</parameter>
      <parameter name="stripeCount" type="int" min="-1">0</parameter>
      <parameter name="stripeSize" unit="bytes">0</parameter>

      <!-- The settings that an arm's name stands for. Nothing else reads the name. -->
      <parameter name="method" mode="python" fixed="set arm">"$arm".partition("-")[0]</parameter>
      <parameter name="aggregatorsPerNode" mode="python" fixed="set arm">
        "$arm".partition("-")[2]
      </parameter>
      <parameter name="refuse" separator="|||" mode="python">
        ("" if "$arm" in ("ompio", "vulcan", "library")
         or ("$method" in ("romio", "packed", "normal", "ring", "nd_shift", "nd_rank_shift")
             and "$aggregatorsPerNode".isdecimal() and int("$aggregatorsPerNode"))
         else "the arm $arm is unknown; use ompio, vulcan or library, or else romio, packed, "
              "normal, ring, nd_shift or nd_rank_shift with the aggregators per node, as in ring-4")
      </parameter>

      <parameter name="keepsGaps" mode="python" fixed="set soleWriter">
        not $soleWriter and "$fileSide" == "strided" and "$regionSpacing" != "0"
      </parameter>
      <parameter name="environment" separator="|||" mode="python">" ".join({
        "romio": [
          "OMPI_MCA_io=^ompio",
          "IOR_HINT__MPI__cb_config_list='*:$aggregatorsPerNode'",
          "IOR_HINT__MPI__romio_lustre_co_ratio=$aggregatorsPerNode",
          *$keepsGaps * [
            "IOR_HINT__MPI__romio_cb_write=disable",
            "IOR_HINT__MPI__romio_ds_write=disable",
          ],
        ],
        "ompio": ["OMPI_MCA_io=ompio", *$keepsGaps * ["OMPI_MCA_fbtl_posix_write_datasieving=0"]],
        "vulcan": [
          "OMPI_MCA_io=ompio",
          "OMPI_MCA_fcoll=vulcan",
          *$keepsGaps * ["OMPI_MCA_fbtl_posix_write_datasieving=0"],
        ],
      }.get("$method", []))</parameter>
      <!-- For srun, and for the mpirun of Open MPI 4 and of Open MPI 5. -->
      <parameter name="distribution" separator="|||" mode="python">" ".join({
        "block": ["SLURM_DISTRIBUTION=block"],
        "cyclic": [
          "SLURM_DISTRIBUTION=cyclic",
          "OMPI_MCA_rmaps_base_mapping_policy=node",
          "OMPI_MCA_rmaps_base_ranking_policy=node",
          "PRTE_MCA_rmaps_default_ranking_policy=node",
        ],
      }["$layout"])</parameter>
      <parameter name="launchWrapper" separator="|||">
        ROMIO_PRINT_HINTS=1 $distribution $wrapper hinted
      </parameter>
      <parameter name="wrapper" separator="|||">
        bash "$${IORIG_WRAPPER:-$jube_benchmark_home/common/wrapper.sh}"
      </parameter>
      <parameter name="prepare" separator="|||" mode="python">
        ("" if "$stripeCount $stripeSize" == "0 0"
         else r"""$wrapper stripe $stripeCount $stripeSize""")
      </parameter>

      <parameter name="programPath" separator="|||">iorig-hpio</parameter>
      <parameter name="programFlags" separator="|||">
        --region-size $regionSize \
        --region-count $regionCount \
        --region-spacing $regionSpacing \
        --calls $segmentCount \
        --memory-side $memorySide \
        --file-side $fileSide \
        --repetitions $repetitions \
        $aggregation \
        $options \
        --keep \
        --output "$$IORIG_DATA/data"
      </parameter>
      <!-- Our arms take every call, so that none of them is stock MPI-IO under another name. -->
      <parameter name="aggregation" separator="|||" mode="python">
        "" if "$method" in ("romio", "ompio", "vulcan") or "$refuse" else " ".join([
          "--aggregate",
          "--hint iorig_aggregation_mode=always",
          "--hint iorig_aggregation_summary=1",
          "--hint iorig_aggregation_sole_writer=$soleWriter",
          "--hint iorig_aggregation_target_writers=$targetWriters",
        ] + ([] if "$method" == "library" else [
          "--hint iorig_aggregation_" + ("placement" if "$method" == "packed" else "order") + "=$method",
          "--hint iorig_aggregation_aggregators=%d" % ($nodes * int("$aggregatorsPerNode")),
          "--hint iorig_aggregation_in_flight=1",
        ]))
      </parameter>
      <parameter name="options" separator="|||" mode="python">" ".join(filter(None, [
        "--fsync" if $fsync else "",
        "--evict" if "$coldRead" == "evict" else "",
      ]))</parameter>
    </parameterset>

    <include from="common/launch.xml" path="step"/>
    <include from="common/results.xml" path="*"/>
  </benchmark>
</jube>
