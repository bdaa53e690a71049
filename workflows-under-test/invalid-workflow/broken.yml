# The job was renamed, and `needs` still has the old name.
on: workflow_dispatch
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: make
  test:
    needs: compile
    runs-on: ubuntu-latest
    steps:
      - run: make test
