# This pins every package that no other file does. From v2026.06.0 on, Spack's compiler wrapper is
# a download, so not even `builtin` would compile on a machine with neither network nor mirror.
repos:
  builtin::
    git: https://github.com/spack/spack-packages.git
    commit: 0e093dad700a9be836b0d4aefc4bb5183e4990bd  # v2026.03.0
    # Spack takes a clone that exists as it is, at whatever commit, so this one is ours alone.
    destination: $user_cache_path/package_repos/iorig-spack-packages-v2026.03.0
