# `shell: bash` turns `pipefail` on.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Run the benchmarks
        shell: bash
        run: |
          cargo bench | tee bench.txt
