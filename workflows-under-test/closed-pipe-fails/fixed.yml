# `sed` reads to the end.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Keep the start of the migration log
        shell: bash
        run: |
          kubectl logs job/migrate | sed -n 1,20p > migration.txt
