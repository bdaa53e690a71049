name: Queue watchdog

on:
  schedule:
    - cron: "7,22,37,52 * * * *"
  workflow_dispatch:

permissions:
  actions: read
  contents: read

# There is no concurrency group: in one, a stuck watchdog would evict the next.
jobs:
  watch:
    # A hosted runner, so that this still starts when the pool is down.
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Restore stepdrill
        id: cache
        uses: actions/cache/restore@v6
        with:
          path: ~/.cargo/bin/stepdrill
          key: stepdrill-COMMIT

      - name: Build stepdrill
        if: steps.cache.outputs.cache-hit != 'true'
        timeout-minutes: 15
        run: cargo install --locked --git https://github.com/OWNER/stepdrill --rev COMMIT

      - name: Save stepdrill
        if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          path: ~/.cargo/bin/stepdrill
          key: stepdrill-COMMIT

      # It exits with 2 when it cannot tell, so a blind watchdog alerts too.
      - name: Look at the queue
        timeout-minutes: 8
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          stepdrill history --repo "$GITHUB_REPOSITORY" --since 1h --jobs 0
          --max-queue-age 30m --max-run-age 3h

      - name: Alert
        if: failure() || cancelled()
        env:
          WEBHOOK: ${{ secrets.ALERT_WEBHOOK }}
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        run: |
          message=$(jq -n --arg run "$RUN" '{text: "Runs are stuck, or the watchdog cannot see them: \($run)"}')
          curl -fsS --max-time 20 --retry 3 --json "$message" "$WEBHOOK"
