# A reply that is lost leads to a second set of invoices.
on: workflow_dispatch
jobs:
  bill:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Send the invoices
        run: |
          for attempt in 1 2 3; do
            curl -fsS --max-time 30 -d 'plan=monthly' https://billing.test/invoices && exit 0
            sleep 20
          done
          exit 1
