# `grep` is on every runner.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Refuse focused tests
        run: |
          if grep -r 'it\.only' spec; then
            echo "::error::a focused test was left in"
            exit 1
          fi
