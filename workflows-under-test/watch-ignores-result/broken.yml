# `docker wait` prints the container's status, and exits 0.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Run the import
        run: |
          docker run -d --name import shop/import
          docker wait import
