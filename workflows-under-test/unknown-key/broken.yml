# The time limit is misspelt.
on: workflow_dispatch
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minute: 10
    steps:
      - run: make
