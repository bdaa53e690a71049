# Success leaves at once.
on: workflow_dispatch
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Install
        run: |
          for attempt in 1 2 3 4; do
            if timeout 60 npm ci; then exit 0; fi
          done
          exit 1
