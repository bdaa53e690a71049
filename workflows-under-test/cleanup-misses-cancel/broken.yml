name: Load test
on:
  schedule:
    - cron: '40 2 * * *'
jobs:
  load:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Bring the stack up
        run: pulumi up --yes
      - name: Apply load
        run: k6 run load.js
      - name: Tear the stack down
        if: ${{ !cancelled() }}
        run: pulumi destroy --yes
