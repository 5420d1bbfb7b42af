title: An SDE sampled coarsely
section: SDEs
description: >-
  20,000 rows of dx = −x dt + 0.5 dW at three steps. `empdyn` runs on its defaults; `euler` is the same search under the
  Euler likelihood. An error is the RMSE of the function along the record, over the true function's root mean square.
benchmark: sdes
catalogue: sdes
systems: [relaxation]
conditions: {step: [0.05, 0.5, 1]}
seeds: 10
warm_up: true
omit: ["*_r2*", "finding_*", no_term, kind_right, empty]
methods:
  empdyn: {}
  euler: {use: empdyn, likelihood: euler}
quick: {conditions: {step: 0.5, rows: 2000}, seeds: 1, methods: [empdyn]}
tables:
  - by: [step, method]
    show:
      Drift error: median drift_error
      Diffusion error: median diffusion_error
      Exact drift: share exact
      Exact diffusion: share exact_diffusion
      CPU seconds: median cpu_seconds
targets:
  - {what: Drift error at step 0.05, where: {method: empdyn, step: 0.05}, measure: median drift_error, at_most: 0.1}
  - {what: Diffusion error at step 0.05, where: {method: empdyn, step: 0.05}, measure: median diffusion_error, at_most: 0.05}
  - {what: Drift error at step 0.5, where: {method: empdyn, step: 0.5}, measure: median drift_error, at_most: 0.1}
  - {what: Diffusion error at step 0.5, where: {method: empdyn, step: 0.5}, measure: median diffusion_error, at_most: 0.05}
  - {what: Drift error at step 1, where: {method: empdyn, step: 1}, measure: median drift_error, at_most: 0.1}
  - {what: Diffusion error at step 1, where: {method: empdyn, step: 1}, measure: median diffusion_error, at_most: 0.05}
