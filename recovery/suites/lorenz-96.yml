title: Lorenz-96 with ten states
section: ODEs
description: >
  Ten coupled states and forty terms, 2,000 rows at a step of 0.01, with additive noise of 1% of each state's standard
  deviation.
catalogue: chaos
systems: [lorenz-96]
conditions: {noise: 0.01, noise_model: additive}
seeds: 3
methods:
  empdyn: {}
  pysindy-default: {use: pysindy}
  pysindy-tuned: {use: pysindy, variant: tuned}
tables:
  - by: [method]
    show:
      Exact terms: share exact
      Coefficient error: median coefficient_error
      R² of the rates: median drift_r2
      CPU seconds: median cpu_seconds
      Memory (MB): max memory_mb
targets:
  - {what: Exact terms, where: {method: empdyn}, measure: share exact, at_least: 1}
