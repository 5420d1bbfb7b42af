title: Held-out laws
section: ODEs
description: >
  Laws from ecology, chemistry, mechanics, epidemiology and economics, in their own units, with constants and starts
  drawn from the seed. They were written before the search was tuned and played no part in its tuning. The protocol
  is ODEBench's.
catalogue: held-out
conditions: {noise: [0.01, 0.05]}
seeds: 2
omit: [drift_*, empty, right_kind]
methods:
  empdyn: {}
  ceiling: {}
  pysindy-default: {use: pysindy}
  pysindy-tuned: {use: pysindy, variant: tuned}
  pysindy-weak: {use: pysindy, variant: weak}
  pysindy-ensemble: {use: pysindy, variant: ensemble, only: {seeds: 1}}
  operon: {}
gallery: {noise: 0.05, seed: 0}
leaderboard:
  caption: The held-out laws at noise 0.05. Systems that pass, as a mean over the seeds.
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
