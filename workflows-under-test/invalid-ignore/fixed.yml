# The comment says why.
on: workflow_dispatch
jobs:
  preview:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # stepdrill: ignore[retry-ends-green] the next commit pushes a new preview
      - run: |
          for attempt in 1 2 3; do
            timeout 60 docker push registry.test/shop:preview && break
            sleep 15
          done
