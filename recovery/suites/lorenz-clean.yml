title: Lorenz without noise
section: ODEs
description: The Lorenz system from two starts, with no noise. A term too many, however small, is a miss.
catalogue: chaos
systems: [lorenz, lorenz-from-one]
methods:
  empdyn: {}
  pysindy-default: {use: pysindy}
  pysindy-tuned: {use: pysindy, variant: tuned}
  pysindy-weak: {use: pysindy, variant: weak}
  pysindy-ensemble: {use: pysindy, variant: ensemble}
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
