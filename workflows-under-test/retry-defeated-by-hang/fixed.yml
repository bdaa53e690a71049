# A stalled attempt ends after a minute, and the next one starts.
on: workflow_dispatch
jobs:
  rates:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Download the rates
        run: |
          for attempt in 1 2 3; do
            curl -fsS --max-time 60 -o rates.csv https://bank.test/rates.csv && exit 0
            sleep 30
          done
          exit 1
