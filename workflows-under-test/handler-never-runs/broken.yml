# The schema check fails, and `-e` ends the step before the status is recorded.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Check the schema
        run: |
          ./tools/lint-schema api.graphql
          echo "status=$?" >> "$GITHUB_OUTPUT"
