name: Runner watchdog
on:
  schedule:
    - cron: 5/15 * * * *
concurrency:
  group: watchdog
  cancel-in-progress: true
permissions:
  actions: read
jobs:
  look:
    runs-on: [self-hosted, linux]
    timeout-minutes: 5
    steps:
      - run: stepdrill history --repo "$GITHUB_REPOSITORY" --max-queue-age 15m
        env:
          GH_TOKEN: ${{ github.token }}
