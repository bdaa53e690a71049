# A bare assignment has the call's status.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Find the queue
        run: |
          QUEUE=$(aws sqs get-queue-url --queue-name orders --output text)
          echo "QUEUE=$QUEUE" >> "$GITHUB_ENV"
