name: Test
on: pull_request
jobs:
  test:
    runs-on: [self-hosted, fleet]
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - run: make test SHARD=${{ matrix.shard }}
