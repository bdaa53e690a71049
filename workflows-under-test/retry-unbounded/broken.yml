# A database that never starts costs six hours.
on: workflow_dispatch
jobs:
  migrate:
    runs-on: ubuntu-latest
    steps:
      - name: Wait for the database
        run: |
          until pg_isready -h db.test; do
            sleep 2
          done
