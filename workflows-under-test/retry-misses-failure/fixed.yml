# With pipefail it sees that of `helm`.
on: workflow_dispatch
jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Roll out
        run: |
          set -o pipefail
          for attempt in 1 2 3; do
            timeout 60 helm upgrade shop ./chart | tee helm.log && exit 0
            sleep 20
          done
          exit 1
