title: Lorenz without noise
section: ODEs
description: >
  The Lorenz system from two starts, with no noise. A term too many, however small, is a miss. PySINDy's tuned variants
  run without their ridge penalty, which only harms them on clean data.
catalogue: chaos
systems: [lorenz, lorenz-from-one]
methods:
  empdyn: {}
  pysindy-default: {use: pysindy}
  pysindy-tuned: {use: pysindy, variant: tuned, ridge: 0}
  pysindy-weak: {use: pysindy, variant: weak, ridge: 0}
  pysindy-ensemble: {use: pysindy, variant: ensemble, ridge: 0}
quick: {systems: [lorenz], methods: [empdyn]}
tables:
  - by: [system, method]
    show:
      Exact terms: share exact
      Coefficient error: median coefficient_error
      R² of the rates: median drift_r2
      CPU seconds: median cpu_seconds
      Memory (MB): max memory_mb
targets:
  - {what: Exactly the seven terms, where: {method: empdyn}, measure: share exact, at_least: 1}
