title: Intervals of a map's constants
section: Maps
description: >-
  The true form is fitted from automatic starts, and each 95% interval is checked against the true constant. `noise` is
  the measurement error, as a share of each column's standard deviation. `regression` takes each row as exact.
benchmark: map_intervals
catalogue: maps
systems: [logistic, ricker, henon, ar2, driven]
conditions: {noise: [0, 0.1], noise_model: additive, rows: 200}
seeds: 30
omit: [seconds, memory_mb]
methods:
  empdyn: {}
  regression: {use: empdyn, measurement_noise: false}
quick: {systems: [ar2], seeds: 2, methods: [empdyn]}
tables:
  - {caption: All systems, by: [method, noise], show: {Coverage: mean coverage}}
  - {caption: Each system, by: [system, noise], where: {method: empdyn}, show: {Coverage: mean coverage}}
targets:
  - {what: Coverage of the 95% intervals, where: {method: empdyn}, measure: mean coverage, at_least: 0.92}
