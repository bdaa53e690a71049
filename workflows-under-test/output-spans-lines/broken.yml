# With two changed files, the second line has no `=`, and the runner fails the step.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Find the changed pages
        run: |
          pages=$(git diff --name-only HEAD~1)
          echo "pages=$pages" >> "$GITHUB_OUTPUT"
