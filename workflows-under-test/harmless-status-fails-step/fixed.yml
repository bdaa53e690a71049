# An assignment has status 0 whatever its value.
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
            built=$((built + 1))
          done
          echo "$built images built"
