# `head` stops reading, `kubectl` fails on the closed pipe, and `pipefail` fails the step.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Keep the start of the migration log
        shell: bash
        run: |
          kubectl logs job/migrate | head -n 20 > migration.txt
