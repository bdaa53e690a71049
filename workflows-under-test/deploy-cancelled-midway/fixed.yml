name: Ship
on:
  push:
    branches: [main]
concurrency:
  group: ship
  cancel-in-progress: false
jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Upgrade the release
        run: helm upgrade shop ./chart
