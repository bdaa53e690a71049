# `-le` makes all four.
on: workflow_dispatch
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Install
        run: |
          n=1
          while [ "$n" -le 4 ]; do
            echo "Attempt $n/4"
            timeout 60 npm ci && exit 0
            n=$((n + 1))
          done
          exit 1
