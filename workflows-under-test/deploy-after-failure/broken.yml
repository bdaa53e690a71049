name: Ship
on:
  push:
    branches: [main]
jobs:
  unit:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Unit tests
        run: npm test
  ship:
    needs: unit
    if: ${{ !cancelled() }}
    concurrency: production
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Roll out
        run: flyctl deploy
