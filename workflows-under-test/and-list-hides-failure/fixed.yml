# Each command has a line of its own.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Check and pack
        run: |
          npm run lint
          npm test
          npm pack
