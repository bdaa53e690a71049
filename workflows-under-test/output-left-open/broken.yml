# When the plan fails, the closing line is never written, and its errors are lost.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Plan
        run: |
          echo "plan<<PLAN" >> "$GITHUB_OUTPUT"
          terraform plan >> "$GITHUB_OUTPUT" 2>&1
          echo PLAN >> "$GITHUB_OUTPUT"
