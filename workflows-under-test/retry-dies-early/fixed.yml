# Makes every attempt, because `-e` ignores a command that `if` tests. Two attempts of 7 minutes
# and one pause take 14m30s, which leaves the alert time to run before the job's timeout.
name: Collect
on:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

jobs:
  collect:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - name: Start the collection
        id: trigger
        env:
          API_KEY: ${{ secrets.API_KEY }}
          ATTEMPTS: 2
        run: |
          # drill: begin
          for attempt in $(seq "$ATTEMPTS"); do
            echo "Attempt $attempt/$ATTEMPTS"
            if reply=$(curl -fsS --max-time 420 -X POST "${{ vars.API_URL }}/collect" -u "ci:$API_KEY" -H "Idempotency-Key: $GITHUB_RUN_ID"); then
              echo "reply=$(head -n 1 <<< "$reply")" >> "$GITHUB_OUTPUT"
              exit 0
            fi
            [ "$attempt" -eq "$ATTEMPTS" ] || sleep 30
          done
          echo "Giving up"
          exit 1
          # drill: end

      - name: Alert
        if: failure()
        env:
          WEBHOOK: ${{ secrets.WEBHOOK }}
        run: curl -fsS --max-time 10 --data "text=The collection failed" "$WEBHOOK"
