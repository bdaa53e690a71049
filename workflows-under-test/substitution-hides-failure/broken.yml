# `export` succeeds whatever the call does, so later steps get an empty address.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Find the queue
        run: |
          export QUEUE=$(aws sqs get-queue-url --queue-name orders --output text)
          echo "QUEUE=$QUEUE" >> "$GITHUB_ENV"
