# The timeout is above the worst case of 16m30s.
on: workflow_dispatch
jobs:
  rates:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - name: Download the rates
        run: |
          for attempt in 1 2 3; do
            curl -fsS --max-time 300 -o rates.csv https://bank.test/rates.csv && exit 0
            sleep 30
          done
          echo "::error::the bank did not answer"
          exit 1
