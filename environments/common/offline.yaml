# Takes recipes, sources and binaries from the folder that `make mirror` and `make binaries` filled.
repos:
  builtin: $IORIG_MIRROR/spack-packages/repos/spack_repo/builtin

mirrors::
  iorig:
    url: $IORIG_MIRROR/sources
    binary: false
  iorig-binaries:
    url: $IORIG_MIRROR/binaries
    source: false
    signed: true
