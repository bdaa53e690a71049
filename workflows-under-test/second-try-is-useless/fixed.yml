name: Browser tests
on: pull_request
jobs:
  browser:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Run the suite
        id: suite
        continue-on-error: true
        run: npx playwright test
      - name: Run it again
        if: steps.suite.outcome == 'failure'
        run: npx playwright test
