# The remote shell has no `-e`, so a failed pull is followed by a restart of the old image.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Roll out
        run: |
          ssh ops@shop.test '
            docker compose pull
            docker compose up -d
          '
