# The loop that the comment excused is gone.
on: workflow_dispatch
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # stepdrill: ignore[retry-ends-green] a cold cache only slows the build
      - run: make
