# A custom shell line has no `-e`, so a failed build is published.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Publish the manual
        shell: bash --login {0}
        run: |
          make html
          rsync -a html/ docs.test:/srv/manual
