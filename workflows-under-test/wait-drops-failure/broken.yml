# A bare `wait` exits 0 whatever became of the jobs.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Build both halves
        run: |
          make client &
          make server &
          wait
