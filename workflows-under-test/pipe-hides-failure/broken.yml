# The step's status is that of `tee`.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Run the benchmarks
        run: |
          cargo bench | tee bench.txt
