title: SDEs beside StochasticForceInference
section: SDEs
description: >-
  Five SDEs, from raw columns. empdyn runs on its defaults, and so also chooses the kind of law. The peer is
  StochasticForceInference 2: `infer_force` on the cubic polynomials, which hold every true drift, with PASTIS to choose
  the terms. It is told where the noise depends on the state, and then fits and prunes a quadratic variance. Both have
  run once before they are timed. Where both find the true form, their errors differ by chance, and a median of ten
  seeds moves by about a third. So the table also pools each error as a root mean square over the seeds. For two
  systems it shows the maximum-likelihood fit of the true form, which no search can be expected to beat.
catalogue: sdes
systems: [double-well, square-root, multiplicative, limit-cycle, spiral]
seeds: 10
warm_up: true
omit: ["*_r2*", "*_rmse_*", "finding_*"]
methods:
  empdyn: {}
  sfi: {}
  multiplicative-form:
    {use: empdyn, only: {systems: [multiplicative]}, likelihood: corrected, measurement_noise: false,
     equations: {x: a*x - b*x^2}, diffusion: {x: s*x}}
  limit-cycle-form:
    {use: empdyn, only: {systems: [limit-cycle]}, likelihood: corrected, measurement_noise: false,
     correlated_noise: false, equations: {x: a*y, y: b*y - c*x - d*x^2*y}, diffusion: {x: r, y: s}}
quick: {systems: [square-root], conditions: {rows: 2000}, seeds: 1, methods: [empdyn]}
tables:
  - caption: Ten seeds for each system and method.
    by: [system, method]
    show:
      Drift RMSE: median drift_rmse
      Drift RMSE, pooled: rms drift_rmse
      Exact drift: share exact
      Diffusion RMSE: median diffusion_rmse
      Diffusion RMSE, pooled: rms diffusion_rmse
      Exact diffusion: share exact_diffusion
      CPU seconds: median cpu_seconds
targets:
  - {what: "double-well: drift RMSE over the peer's", where: {system: double-well, method: empdyn},
     over: {method: sfi}, measure: median drift_rmse, at_most: 1}
  - {what: "double-well: diffusion RMSE over the peer's", where: {system: double-well, method: empdyn},
     over: {method: sfi}, measure: median diffusion_rmse, at_most: 1}
  - {what: "double-well: CPU time over the peer's", where: {system: double-well, method: empdyn},
     over: {method: sfi}, measure: median cpu_seconds, at_most: 0.2}
  - {what: "square-root: drift RMSE over the peer's", where: {system: square-root, method: empdyn},
     over: {method: sfi}, measure: median drift_rmse, at_most: 1}
  - {what: "square-root: diffusion RMSE over the peer's", where: {system: square-root, method: empdyn},
     over: {method: sfi}, measure: median diffusion_rmse, at_most: 1}
  - {what: "square-root: CPU time over the peer's", where: {system: square-root, method: empdyn},
     over: {method: sfi}, measure: median cpu_seconds, at_most: 0.2}
  - {what: "multiplicative: drift RMSE over the peer's", where: {system: multiplicative, method: empdyn},
     over: {method: sfi}, measure: median drift_rmse, at_most: 1}
  - {what: "multiplicative: diffusion RMSE over the peer's", where: {system: multiplicative, method: empdyn},
     over: {method: sfi}, measure: median diffusion_rmse, at_most: 1}
  - {what: "multiplicative: CPU time over the peer's", where: {system: multiplicative, method: empdyn},
     over: {method: sfi}, measure: median cpu_seconds, at_most: 0.2}
  - {what: "limit-cycle: drift RMSE over the peer's", where: {system: limit-cycle, method: empdyn},
     over: {method: sfi}, measure: median drift_rmse, at_most: 1}
  - {what: "limit-cycle: diffusion RMSE over the peer's", where: {system: limit-cycle, method: empdyn},
     over: {method: sfi}, measure: median diffusion_rmse, at_most: 1}
  - {what: "limit-cycle: CPU time over the peer's", where: {system: limit-cycle, method: empdyn},
     over: {method: sfi}, measure: median cpu_seconds, at_most: 0.2}
  - {what: "spiral: drift RMSE over the peer's", where: {system: spiral, method: empdyn},
     over: {method: sfi}, measure: median drift_rmse, at_most: 1}
  - {what: "spiral: diffusion RMSE over the peer's", where: {system: spiral, method: empdyn},
     over: {method: sfi}, measure: median diffusion_rmse, at_most: 1}
  - {what: "spiral: CPU time over the peer's", where: {system: spiral, method: empdyn},
     over: {method: sfi}, measure: median cpu_seconds, at_most: 0.2}
