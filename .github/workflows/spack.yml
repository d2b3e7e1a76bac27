# Builds upstream IOR and PDI, which needs the internet, and runs the project on them.
name: Spack

on:
  workflow_dispatch:
  schedule:
    - cron: "43 2 * * 1"
  pull_request:
    paths:
      - .github/workflows/spack.yml
      - environments/**
      - native/**
      - sites/local/**
      - spack-repo/**

permissions:
  contents: read

concurrency:
  group: spack-${{ github.ref }}
  cancel-in-progress: true

jobs:
  stack:
    strategy:
      fail-fast: false
      matrix:
        environment: [eocoe2, current]
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    container:
      image: spack/ubuntu-noble:1.2.0
      # Open MPI's ranks talk through shared memory, of which Docker gives only 64 MiB.
      options: --shm-size 1g
    defaults:
      run:
        shell: bash
    env:
      ENVIRONMENT: environments/${{ matrix.environment }}
      OMPI_ALLOW_RUN_AS_ROOT: 1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Put Spack on the PATH
        run: echo "$SPACK_ROOT/bin" >>"$GITHUB_PATH"

      - name: Concretize
        run: spack -e "$ENVIRONMENT" concretize

      - name: Build IOR, and write through PDI on two ranks
        run: |
          spack -e "$ENVIRONMENT" install --show-log-on-error --only dependencies ior
          spack -e "$ENVIRONMENT" install --show-log-on-error --test root ior

      - name: Build the rest
        run: spack -e "$ENVIRONMENT" install --show-log-on-error

      - name: Run the self-test and the quick recipes on upstream IOR
        run: |
          eval "$(spack env activate --sh "$ENVIRONMENT")"
          iorig doctor --selftest
          for recipe in pdi-overhead storage-efficiency mpiio-vs-hdf5 api-scaling; do
            iorig run "$recipe" --scale quick --engine ior --out "results/$recipe"
          done

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.environment }}
          path: |
            results
            ${{ env.ENVIRONMENT }}/spack.lock
