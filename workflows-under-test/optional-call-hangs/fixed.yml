# The request gives up after 30 seconds.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Test
        run: |
          curl -fsS --max-time 30 -o timings.json https://cache.test/timings.json || true
          pytest
