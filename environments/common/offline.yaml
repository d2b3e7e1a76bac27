# Takes recipes and sources from the folder that `make mirror` filled, and nothing from the network.
repos:
  builtin: $IORIG_MIRROR/spack-packages/repos/spack_repo/builtin

mirrors::
  iorig:
    url: $IORIG_MIRROR/sources
    binary: false
