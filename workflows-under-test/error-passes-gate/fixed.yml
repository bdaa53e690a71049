# The search has a line of its own, so its failure ends the step.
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
          blockers=$(gh issue list --label blocker)
          if grep -q OPEN <<< "$blockers"; then
            echo "::error::blockers are open"
            exit 1
          fi
