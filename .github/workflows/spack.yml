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
      - recipes/pdi-hdf5.yml
      - scripts/spack-*.sh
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
      NAME: ${{ matrix.environment }}
      # A key made here signs one run's binaries, and ends with the container.
      SPACK_GNUPGHOME: /tmp/keyring
      OMPI_ALLOW_RUN_AS_ROOT: 1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: 1
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Put Spack on the PATH
        run: echo "$SPACK_ROOT/bin" >>"$GITHUB_PATH"

      - name: Restore the mirror of the last run
        id: mirror
        uses: actions/cache/restore@v4
        with:
          path: mirror
          key: spack-${{ matrix.environment }}-${{ hashFiles('environments/common/*') }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: spack-${{ matrix.environment }}-${{ hashFiles('environments/common/*') }}-

      - name: Gather the sources
        run: |
          # Runners differ in their CPUs, and binaries serve only the one that they were built for.
          spack config add 'packages:all:target:[x86_64_v3]'
          scripts/spack-mirror.sh "$NAME" mirror
          echo "IORIG_MIRROR=$PWD/mirror" >>"$GITHUB_ENV"

      - name: Build what the mirror lacks
        run: |
          spack -e "$ENVIRONMENT" buildcache keys --install --trust --yes-to-all
          scripts/spack-binaries.sh "$NAME"

      - name: Save the mirror
        if: ${{ !cancelled() && hashFiles('mirror/binaries/v3/layout.json') != '' }}
        uses: actions/cache/save@v4
        with:
          path: mirror
          key: ${{ steps.mirror.outputs.cache-primary-key }}

      - name: Build IOR again with its tests, which write through PDI on two ranks
        run: |
          spack -e "$ENVIRONMENT" install --use-buildcache only --only dependencies ior
          spack -e "$ENVIRONMENT" install --use-buildcache package:never --show-log-on-error --test root ior

      - name: Install the rest from the mirror
        run: spack -e "$ENVIRONMENT" install --use-buildcache only

      - name: Run the self-test and the quick recipes on upstream IOR
        run: |
          eval "$(spack env activate --sh "$ENVIRONMENT")"
          iorig doctor --selftest
          for recipe in pdi-overhead pdi-hdf5 storage-efficiency mpiio-vs-hdf5 api-scaling; do
            iorig run "$recipe" --scale quick --engine ior --out "results/$recipe"
          done

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.environment }}
          path: |
            results
            ${{ env.ENVIRONMENT }}/spack.lock
