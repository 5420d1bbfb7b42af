title: An SDE measured with error
section: SDEs
description: >-
  50,000 rows of dx = (x − x³)dt + 0.7 dW at a step of 0.02, with measurement errors whose standard deviation is 0.1: as
  large as the process noise over a step. `empdyn` runs on its defaults; `euler` fits the true form by the Euler
  likelihood. An error is the RMSE of the function along the record, over the true function's root mean square.
benchmark: sdes
catalogue: sdes
systems: [double-well]
conditions: {rows: 50000, noise: 0.1, noise_model: absolute}
seeds: 10
warm_up: true
omit: ["*_r2*", "finding_*", no_term, kind_right, empty]
methods:
  empdyn: {}
  euler: {use: empdyn, likelihood: euler, equations: {x: a*x - b*x^3}, diffusion: {x: s}}
tables:
  - show:
      Drift error: median drift_error
      Diffusion error: median diffusion_error
      Exact drift: share exact
      Exact diffusion: share exact_diffusion
      CPU seconds: median cpu_seconds
targets:
  - {what: Drift error, where: {method: empdyn}, measure: median drift_error, at_most: 0.1}
  - {what: Diffusion error, where: {method: empdyn}, measure: median diffusion_error, at_most: 0.05}
