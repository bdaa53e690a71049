name: Morning review
on:
  schedule:
    - cron: '40 2 * * *'
jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Count the bad runs
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          bad=$(gh api --paginate "repos/$GITHUB_REPOSITORY/actions/runs?status=completed" --jq '.workflow_runs[] | select(.conclusion != "success" and .conclusion != "skipped") | .id')
          test -z "$bad"
