# The function returns at its first failure.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Roll out
        run: |
          roll_out() {
            flyway migrate || return
            kubectl apply -f shop.yml
          }
          roll_out || { echo "::error::the roll-out failed"; exit 1; }
