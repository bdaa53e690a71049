name: Certificates
on:
  schedule:
    - cron: '40 2 * * *'
jobs:
  expiry:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Look at the certificates
        id: look
        run: |
          status=$(make -s certificate-status)
          echo "status=$status" >> "$GITHUB_OUTPUT"
      - name: Alert the team
        if: always() && steps.look.outputs.status == 'expiring'
        run: curl -fsS --max-time 15 -d "a certificate needs care" "${{ secrets.ALERT_URL }}"
