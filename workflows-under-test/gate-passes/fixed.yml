name: Pull request
on: pull_request
jobs:
  unit:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Unit tests
        run: cargo test
  required:
    needs: unit
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Judge
        run: test "${{ needs.unit.result }}" = success
