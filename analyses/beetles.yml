# A specified map, with a bootstrap and a sweep for the point at which the population starts to cycle.
format_version: 1
title: When does a beetle population start to cycle?
abstract: >
  Simulated data: 80 generations of Ricker's map, each with a log-normal shock of 10%. The form of the law is
  given, and its constants are fitted.

data: data/beetles.csv
time: generation
labels: {N: Adults}

kind: map
equations:
  N: N*exp(r*(1 - N/K))

validation:
  bootstrap: 100
  sweep: {r: [1, 3]}
