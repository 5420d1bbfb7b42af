title: Maps
section: Maps
description: >-
  Difference equations from 500 rows of raw columns. `noise` is the measurement error, as a share of each column's
  standard deviation; most of the systems also have noise in their steps. `empdyn` is told only that the law is a map.
  `regression` is the same search with `measurement_noise: false`, which takes each row as exact, as an ordinary
  regression does. A term too many, however small, is a miss.
catalogue: maps
systems: [logistic, logistic-exact, ricker, ricker-exact, henon, henon-exact, henon-lagged, ar2, seasonal, driven,
  beverton-holt, delayed-logistic, two-species]
conditions: {noise: [0, 0.05], noise_model: additive}
seeds: 10
warm_up: true
omit: ["drift_*", "finding_*", diffusion]
methods:
  empdyn: {kind: map}
  regression: {use: empdyn, kind: map, measurement_noise: false, only: {seeds: 3}}
quick: {systems: [logistic, ricker, henon, ar2], conditions: {noise: 0}, seeds: 1, methods: [empdyn]}
tables:
  - caption: All systems
    by: [method, noise]
    show: &shown
      Exact terms: share exact
      Coefficient error: median coefficient_error
      CPU seconds: median cpu_seconds
  - {caption: Each system, by: [system, noise], where: {method: empdyn}, show: *shown}
targets:
  - what: Exact terms of the logistic, Ricker and Hénon maps and AR(2), with noise in the steps
    where: {method: empdyn, noise: 0, system: [logistic, ricker, henon, ar2]}
    measure: share exact
    at_least: 0.9
  - what: The same with measurement noise too
    where: {method: empdyn, noise: 0.05, system: [logistic, ricker, henon, ar2]}
    measure: share exact
    at_least: 0.9
