title: ODEBench
section: ODEs
description: >
  Systems of one to four states from the literature. Each is integrated from its first initial state and sampled
  evenly on [0, 10], and every value is multiplied by 1 + σ·N(0, 1), where σ is the noise. A method gets the times and
  these values alone. Its equations are integrated from the first initial state (reconstruction) and from the second
  (generalization). empdyn's search was tuned on these systems, so the held-out laws are the fairer test.
credit: ODEBench is by d'Ascoli et al. (2024), from sdascoli/odeformer (MIT licence).
catalogue: odebench.json
outside: true
conditions: {noise: [0.01, 0.05]}
seeds: 3
omit: [drift_*, empty, right_kind]
methods:
  empdyn: {}
  ceiling: {}
  pysindy-default: {use: pysindy}
  pysindy-tuned: {use: pysindy, variant: tuned}
  pysindy-weak: {use: pysindy, variant: weak}
  pysindy-ensemble: {use: pysindy, variant: ensemble, only: {seeds: 1}}
  operon: {only: {seeds: 2}}
quick: {systems: [3, 27], conditions: {noise: 0.01}, seeds: 1, methods: [empdyn]}
gallery: {noise: 0.05, seed: 0}
leaderboard:
  caption: ODEBench at noise 0.05. Systems that pass, as a mean over the seeds. empdyn was tuned on these systems.
  where: {noise: 0.05}
  show:
    Generalization: count generalization
    Reconstruction: count reconstruction
    Exact form: count exact
    CPU seconds: median cpu_seconds
tables:
  - caption: Systems that pass, as a mean over the seeds. The coefficient error is the median over the exact forms.
    by: [noise, method]
    show:
      Generalization: count generalization
      Reconstruction: count reconstruction
      Exact form: count exact
      Coefficient error: median coefficient_error
      CPU seconds: median cpu_seconds
      Memory (MB): max memory_mb
figures:
  - caption: Accuracy against time on ODEBench. Higher and further left is better.
    featured: true
    x: median cpu_seconds
    y: share generalization
    panels: noise
    log: [x]
    x_label: Median CPU seconds a system
    y_label: Generalization
targets:
  - {what: Generalization at noise 0.05, where: {method: empdyn, noise: 0.05}, measure: count generalization, at_least: 48}
  - {what: Reconstruction at noise 0.05, where: {method: empdyn, noise: 0.05}, measure: count reconstruction, at_least: 58}
  - {what: Generalization at noise 0.01, where: {method: empdyn, noise: 0.01}, measure: count generalization, at_least: 56}
