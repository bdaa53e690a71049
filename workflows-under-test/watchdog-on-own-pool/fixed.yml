name: Build machines
on:
  schedule:
    - cron: '40 2 * * *'
jobs:
  count:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Count the idle machines
        env:
          GH_TOKEN: ${{ secrets.ORG_TOKEN }}
        run: |
          idle=$(gh api "orgs/$GITHUB_REPOSITORY_OWNER/actions/runners" --jq '.total_count')
          echo "$idle machines"
