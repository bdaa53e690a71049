# `((built++))` has status 1 when `built` is 0, so only the first image is built.
on: workflow_dispatch
jobs:
  main:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Build the images
        run: |
          built=0
          for image in shop cart; do
            docker build "$image"
            ((built++))
          done
          echo "$built images built"
