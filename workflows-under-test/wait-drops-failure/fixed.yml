# Each job is waited for on its own.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Build both halves
        run: |
          make client &
          client=$!
          make server &
          server=$!
          wait "$client"
          wait "$server"
