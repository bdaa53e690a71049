name: Announce
on:
  push:
    branches: [main]
jobs:
  announce:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Tell the channel
        env:
          SUBJECT: ${{ github.event.head_commit.message }}
          SLACK_URL: ${{ secrets.SLACK_URL }}
        run: |
          body=$(jq -n --arg text "Merged: $SUBJECT" '{$text}')
          curl -fsS --max-time 15 --json "$body" "$SLACK_URL"
