# An hourly run waits all night for its runner, and holds its concurrency group while it does.
format: 1
workflows: [workflows]
start: 2026-03-02T21:00:00Z
for: 10h
pools:
  - labels: [self-hosted, studio]
    runners: 1
    offline: [{from: 2026-03-02T21:15:00Z, to: 2026-03-03T05:45:00Z}]
durations: {digest.yml: 3m, alarm.yml: 10s}
variants:
  queue max:
    workflows: [workflows, queued/digest.yml]
