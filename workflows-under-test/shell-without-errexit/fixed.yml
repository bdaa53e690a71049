# The shell line has `-e`.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Publish the manual
        shell: bash --login -eo pipefail {0}
        run: |
          make html
          rsync -a html/ docs.test:/srv/manual
