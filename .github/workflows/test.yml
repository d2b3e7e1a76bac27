# The README's test command, on every change.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Run the tests
        run: |
          # Ubuntu 24.04 keeps user namespaces from programs that it does not know.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          # As root, make installs what is missing. The runner has Miniconda, but not on its PATH.
          sudo env "PATH=$PATH:$CONDA/bin" CI=true make test

      - name: Run the linters
        if: ${{ !cancelled() }}
        run: sudo make lint
