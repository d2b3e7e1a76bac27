# Makes the default EL8 guest, which needs the internet, and runs the cluster on its Lustre.
name: Lustre

on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"
  pull_request:
    paths:
      - .github/workflows/lustre.yml
      - native/placement/**
      - slurm-testbed/**
      - src/iorig/system/lustre.py
      - src/iorig/tools/testbed/**
      - tests/lustre/**

permissions:
  contents: read

concurrency:
  group: lustre-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  default-guest:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install
        run: |
          sudo scripts/install-packages.sh build test lustre
          # ADIOS2 comes from conda-forge. The runner has Miniconda, which is not on its PATH.
          echo "$CONDA/condabin" >>"$GITHUB_PATH"
          PATH="$PATH:$CONDA/condabin" make dev
          echo "$PWD/.venv/bin" >>"$GITHUB_PATH"
          sudo chown "$USER" /dev/kvm

      # Never cached: the point is to learn when a vendor's download changes.
      - name: Make the guest and start the cluster
        run: iorig testbed up --nodes 4 --storage lustre

      - name: Run the matrix with two stripe counts
        run: |
          iorig testbed exec -- lfs df -h
          iorig run pdi-overhead --site testbed --scale testbed --set stripeCount=1,4 --out results

      - name: Keep the guest's console, and stop the cluster
        if: always()
        run: |
          cp ~/.local/state/iorig/testbed/testbed/guest/console.log . || true
          iorig testbed down

      - name: Test layouts, quotas and restarts
        run: |
          IORIG_GUEST_IMAGE=$(ls ~/.cache/iorig/guest/lustre-el8-*.qcow2)
          export IORIG_GUEST_IMAGE
          pytest -m lustre

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: lustre-results
          path: |
            results
            console.log
