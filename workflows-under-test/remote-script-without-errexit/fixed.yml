# The remote script turns `-e` on for itself.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Roll out
        run: |
          ssh ops@shop.test '
            set -e
            docker compose pull
            docker compose up -d
          '
