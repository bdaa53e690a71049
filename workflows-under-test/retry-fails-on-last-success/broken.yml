# The counter is 4 whether or not the fourth attempt worked.
on: workflow_dispatch
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Install
        run: |
          for attempt in 1 2 3 4; do
            if timeout 60 npm ci; then break; fi
          done
          if [ "$attempt" = 4 ]; then
            exit 1
          fi
