# Each attempt starts without the folder.
on: workflow_dispatch
jobs:
  site:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Fetch the theme
        run: |
          for attempt in 1 2 3; do
            rm -rf theme
            timeout 60 git clone https://git.test/theme.git theme &&
              timeout 60 npm --prefix theme ci && exit 0
            sleep 20
          done
          exit 1
