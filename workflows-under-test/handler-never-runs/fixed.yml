# The status is caught on the line that produces it.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Check the schema
        run: |
          status=0
          ./tools/lint-schema api.graphql || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
