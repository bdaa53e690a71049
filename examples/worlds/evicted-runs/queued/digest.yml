name: Digest
on:
  schedule:
    - cron: 30 * * * *
concurrency:
  group: digest
  queue: max
jobs:
  send:
    runs-on: [self-hosted, studio]
    steps:
      - run: ./send-digest --hour "$(date +%H)"
