name: Backup
on:
  schedule:
    - cron: '40 2 * * *'
jobs:
  backup:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Back up the database
        run: make backup
      - name: Alert the team
        if: failure() || cancelled()
        run: curl -fsS --max-time 15 -d "no backup tonight" "${{ secrets.ALERT_URL }}"
