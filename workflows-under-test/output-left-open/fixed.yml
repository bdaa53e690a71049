# The block is written whole, and the status is passed on afterwards.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Plan
        run: |
          status=0
          terraform plan > plan.txt 2>&1 || status=$?
          { echo "plan<<PLAN"; cat plan.txt; echo PLAN; } >> "$GITHUB_OUTPUT"
          exit "$status"
