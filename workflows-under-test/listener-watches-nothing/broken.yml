name: Site log
on:
  workflow_run:
    workflows: [pages.yml]
    types: [completed]
jobs:
  log:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Note the run
        run: echo "the site was built"
