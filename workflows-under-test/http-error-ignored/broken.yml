# The server refuses the upload, and curl exits 0.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Register the release
        run: |
          curl -sS -m 30 --json '{"version":"2.4"}' https://catalogue.test/releases
