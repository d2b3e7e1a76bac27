# What every environment shares. Of the includes, an earlier one overrides a later one.
include:
  # IORIG_SITE is an absolute path, or the name of a folder in sites/.
  - path: $IORIG_SITE
    when: env.get("IORIG_SITE", "").startswith("/")
  - path: ../../sites/$IORIG_SITE
    when: env.get("IORIG_SITE", "/")[:1] not in ("/", "")
  - path: ../../sites/local
    when: not env.get("IORIG_SITE")
  - path: offline.yaml
    when: env.get("IORIG_MIRROR")
  - path: spack-packages.yaml

repos:
  iorig: ../../spack-repo/spack_repo/iorig

concretizer:
  unify: true
  # What happens to be installed must not decide what is measured.
  reuse: false
