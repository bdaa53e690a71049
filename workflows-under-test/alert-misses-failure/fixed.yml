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
  tell:
    needs: backup
    if: always() && needs.backup.result != 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Alert the team
        run: curl -fsS --max-time 15 -d "no backup tonight" "${{ secrets.ALERT_URL }}"
