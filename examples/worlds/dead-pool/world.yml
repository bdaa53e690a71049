# All five runners go offline, and the watchdog needs one of them.
format: 1
workflows: [workflows]
for: 12h
pools:
  - labels: [self-hosted, linux]
    runners: 5
    offline: [{from: 2h, to: 8h38m}]
events:
  - {event: push, rate: 4/h}
durations: {build.yml: median 6m p90 12m, watchdog.yml: 20s}
watchdogs: {watchdog.yml: 15m}
variants:
  hosted watchdog:
    workflows: [workflows, hosted/watchdog.yml]
