name: Build
on: push
jobs:
  build:
    runs-on: [self-hosted, linux]
    steps:
      - run: make
