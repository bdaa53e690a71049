# yaml-language-server: $schema=../../docs/drill-file.schema.json
workflow: ../retry-dies-early/fixed.yml
drills:
  - name: a silent API gets every attempt, then the alert
    fail: {curl@trigger: hang}
    expect: {attempts: advertised, ran: [Alert], conclusion: failure, within: 15m}

  - name: one outage is survived without an alert
    fail: {curl@trigger: [http:503, ok]}
    reply: {curl@trigger: queued}
    expect: {attempts: 2, outputs: {reply: queued}, skipped: [Alert], conclusion: success}

  - name: the broken loop dies in its first attempt
    workflow: ../retry-dies-early/broken.yml
    step: trigger
    fail: {curl: hang}
    expect: {attempts: 1, exit-code: 28, log-lacks: Giving up}
