# Only `available` ends the wait.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Wait for the snapshot
        run: |
          for _ in $(seq 20); do
            state=$(timeout 10 aws rds describe-db-snapshots --output text || true)
            if [ "$state" = available ]; then exit 0; fi
            sleep 15
          done
          exit 1
