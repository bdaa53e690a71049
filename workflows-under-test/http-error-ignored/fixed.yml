# `--fail-with-body` turns an HTTP error into a failure.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Register the release
        run: |
          curl -sS -m 30 --fail-with-body --json '{"version":"2.4"}' https://catalogue.test/releases
