name: Schema
on:
  push:
    branches: [main]
jobs:
  schema:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Compare the schema
        id: compare
        continue-on-error: true
        run: make schema-diff
      - name: Explain and stop
        if: steps.compare.conclusion == 'failure'
        run: |
          echo "run make schema and commit the result"
          exit 1
