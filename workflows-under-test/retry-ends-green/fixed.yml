# Only a good upload reaches `exit 0`.
on: workflow_dispatch
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - name: Upload the image
        run: |
          for attempt in 1 2 3 4; do
            timeout 60 docker push registry.test/shop:latest && exit 0
            sleep 15
          done
          exit 1
