# Promises three attempts and makes one: under `bash -e`, a failing curl ends the step at the
# assignment.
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
          ATTEMPTS: 3
        run: |
          # drill: begin
          for attempt in $(seq "$ATTEMPTS"); do
            echo "Attempt $attempt/$ATTEMPTS"
            reply=$(curl -fsS --max-time 120 -X POST "${{ vars.API_URL }}/collect" -u "ci:$API_KEY")
            if [ $? -eq 0 ]; then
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
