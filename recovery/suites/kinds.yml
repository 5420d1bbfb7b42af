title: Choosing the kind of law
section: SDEs
description: >-
  Five ODEs, five SDEs, four maps, white noise and a random walk, with and without measurement errors of 3% of each
  state's standard deviation, on default settings. A linear SDE and a first-order autoregression are one process, and
  both count. For the records with no law, the right answer is that none is found. White noise is
  simulated as a map with a constant, so its null model is right but never counts as the exact form.
benchmark: sdes
catalogue: kinds
conditions: {noise: [0, 0.03], noise_model: additive}
seeds: 4
omit: ["drift_*", "diffusion*", "finding_*", "*_r2", reconstruction, generalization, coefficient_error, no_term]
methods: [empdyn]
quick: {systems: [decay, coarse-relaxation, logistic-map, random-walk], conditions: {noise: 0.03}, seeds: 1}
gallery: {seed: -1}
tables:
  - by: [system]
    show: {Right kind: share kind_right, Exact form: share exact, CPU seconds: median cpu_seconds}
targets:
  - {what: The right kind, measure: share kind_right, at_least: 0.95}
