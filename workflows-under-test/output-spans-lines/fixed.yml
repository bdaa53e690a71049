# The names are joined into one line.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Find the changed pages
        shell: bash
        run: |
          pages=$(git diff --name-only HEAD~1 | paste -sd " ")
          echo "pages=$pages" >> "$GITHUB_OUTPUT"
