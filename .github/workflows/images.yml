# Builds the images that need the internet, and runs upstream IOR in them on two nodes.
name: Images

on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 2"
  pull_request:
    paths:
      - .github/workflows/images.yml
      - containers/**
      - environments/**
      - scripts/spack-*.sh

permissions:
  contents: read

concurrency:
  group: images-${{ github.ref }}
  cancel-in-progress: true

jobs:
  image:
    strategy:
      fail-fast: false
      matrix:
        environment: [eocoe2, current]
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    env:
      NAME: ${{ matrix.environment }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install iorig and Apptainer
        run: |
          sudo apt-get update
          grep -v '^#' scripts/debian/build.txt | xargs sudo apt-get install -y --no-install-recommends
          make setup
          # The runner has Miniconda, which is not on its PATH.
          apptainer=$(PATH="$PATH:$CONDA/bin" scripts/conda-tool.sh apptainer=1.4.5)
          dirname "$apptainer" >>"$GITHUB_PATH"
          echo "$PWD/.venv/bin" >>"$GITHUB_PATH"
          # Ubuntu 24.04 keeps user namespaces from programs that it does not know.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Restore the mirror of the last run
        id: mirror
        uses: actions/cache/restore@v4
        with:
          path: mirror
          key: image-${{ matrix.environment }}-${{ hashFiles('environments/common/*') }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: image-${{ matrix.environment }}-${{ hashFiles('environments/common/*') }}-

      - name: Build the image, whose own test writes through every API
        run: |
          set -o pipefail
          mkdir -p mirror
          sudo env "PATH=$PATH" "IORIG_MIRROR=$PWD/mirror" \
            iorig image build "$NAME" --push --out "$NAME.sif" | tee -a "$GITHUB_STEP_SUMMARY"
          apptainer exec "$NAME.sif" cat "/opt/iorig/environments/$NAME/spack.lock" >"$NAME.lock"

      - name: Save the mirror
        if: ${{ !cancelled() && hashFiles('mirror/binaries-runpath/v3/layout.json') != '' }}
        uses: actions/cache/save@v4
        with:
          path: mirror
          key: ${{ steps.mirror.outputs.cache-primary-key }}

      - name: Run IOR in it on two nodes
        run: |
          iorig testbed up --nodes 2 --apptainer
          iorig run pdi-overhead --site testbed --scale testbed --set nodes=2 --engine ior \
            --image "$NAME.sif" --out results

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: image-${{ matrix.environment }}
          retention-days: 14
          path: |
            ${{ matrix.environment }}.sif
            ${{ matrix.environment }}.lock
            results
