# A failed lint skips the tests, and the package is made all the same.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Check and pack
        run: |
          npm run lint && npm test
          npm pack
