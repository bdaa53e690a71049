# The wait gives up after two minutes.
on: workflow_dispatch
jobs:
  migrate:
    runs-on: ubuntu-latest
    steps:
      - name: Wait for the database
        run: |
          for _ in $(seq 60); do
            pg_isready -h db.test && exit 0
            sleep 2
          done
          echo "::error::the database did not start"
          exit 1
