# When the search fails, `grep` sees nothing, and the release goes ahead.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Refuse a release with open blockers
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          if gh issue list --label blocker | grep -q OPEN; then
            echo "::error::blockers are open"
            exit 1
          fi
