# curl has no time limit of its own.
on: workflow_dispatch
jobs:
  rates:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Download the rates
        run: |
          for attempt in 1 2 3; do
            curl -fsS -o rates.csv https://bank.test/rates.csv && exit 0
            sleep 30
          done
          exit 1
