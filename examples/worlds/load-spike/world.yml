# The load rises to 2.3 times the forecast, against a warm pool of 1.4 times.
# The forecast is assumed: 1,000 jobs a minute of 10 minutes each, which keeps 10,000 runners busy.
format: 1
workflows: [workflows]
for: 3h
events:
  - event: pull_request
    rate: 250/m # of four jobs each
    surges: [{from: 40m, times: 2.3}]
durations: {default: exponential 10m}
thresholds: {wait: 90s, depth: 10000}
pools:
  - labels: [self-hosted, fleet]
    runners: 14000
    autoscale: {delay: 45s, rate: 200/m, boot: 2m..4m}
variants:
  remedies:
    pools:
      - labels: [self-hosted, fleet]
        runners: 14000
        autoscale:
          delay: 45s
          rate: 200/m
          boot: 2m..4m
          look_ahead: 4m # assumed: the longest boot
          boost: {queue_growth: 100/m, rate: 600/m} # the growth is assumed
