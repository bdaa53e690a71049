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
      - name: Open an issue
        if: failure() || cancelled()
        run: gh issue create --title "No backup tonight" --body "See run $GITHUB_RUN_ID"
