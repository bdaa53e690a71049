# Once `npm ci` has failed, the clone finds its folder taken.
on: workflow_dispatch
jobs:
  site:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Fetch the theme
        run: |
          for attempt in 1 2 3; do
            timeout 60 git clone https://git.test/theme.git theme &&
              timeout 60 npm --prefix theme ci && exit 0
            sleep 20
          done
          exit 1
