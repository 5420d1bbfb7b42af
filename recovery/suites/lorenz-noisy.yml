title: Lorenz in heavy noise
section: ODEs
description: >
  The Lorenz system from (−8, 8, 27), 1,000 rows at a step of 0.01. The noise is additive, and is given as a share of
  the standard deviation of all three states pooled. No method is told its level.
catalogue: chaos
systems: [lorenz]
conditions: {noise: [0.3, 0.4], noise_model: pooled}
seeds: 50
omit: [drift_*_*, empty, right_kind]
methods:
  empdyn: {}
  pysindy-default: {use: pysindy}
  pysindy-tuned: {use: pysindy, variant: tuned, only: {seeds: 5}}
  pysindy-weak: {use: pysindy, variant: weak, only: {seeds: 5}}
  pysindy-ensemble: {use: pysindy, variant: ensemble, only: {seeds: 5}}
gallery: {noise: 0.3, seed: 0}
tables:
  - by: [noise, method]
    show:
      Exact terms: share exact
      Coefficient error: median coefficient_error
      R² of the rates: median drift_r2
      CPU seconds: median cpu_seconds
      Memory (MB): max memory_mb
targets:
  - {what: Exactly the seven terms at noise 0.3, where: {method: empdyn, noise: 0.3}, measure: share exact, at_least: 0.9}
  - {what: Exactly the seven terms at noise 0.4, where: {method: empdyn, noise: 0.4}, measure: share exact, at_least: 0.75}
quoted:
  - {what: "Exactly the seven terms at noise 0.3, told the noise level", value: 90%, source: ODR-BINDy's authors}
  - {what: "Exactly the seven terms at noise 0.4, told the noise level", value: 71%, source: ODR-BINDy's authors}
