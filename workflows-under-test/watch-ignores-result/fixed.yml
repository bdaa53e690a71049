# The printed status becomes the step's.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Run the import
        run: |
          docker run -d --name import shop/import
          status=$(docker wait import)
          exit "$status"
