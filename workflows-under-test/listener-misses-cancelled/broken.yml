name: Site alarm
on:
  workflow_run:
    workflows: [pages-build-deployment]
    types: [completed]
jobs:
  tell:
    if: github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Alert the team
        run: curl -fsS --max-time 15 -d "the site was not updated" "${{ secrets.ALERT_URL }}"
