name: Alarm
on:
  workflow_run:
    workflows: [Digest]
    types: [completed]
jobs:
  page:
    if: github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    steps:
      - name: Alert the channel
        run: curl -fsS --max-time 10 -d 'text=The digest was not sent' "$SLACK_WEBHOOK"
        env:
          SLACK_WEBHOOK: ${{ secrets.SLACK_WEBHOOK }}
