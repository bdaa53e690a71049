name: Triage
on:
  issues:
    types: [opened]
concurrency:
  group: triage-${{ github.event.issue.number }}
jobs:
  label:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Label the issue
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh issue edit ${{ github.event.issue.number }} --repo "$GITHUB_REPOSITORY" --add-label new
