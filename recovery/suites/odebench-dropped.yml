title: ODEBench with half the rows dropped
section: ODEs
description: >
  ODEBench with half of each record's rows dropped at random, so that the times are uneven. The found equations are
  still scored at every time of the complete record.
credit: ODEBench is by d'Ascoli et al. (2024), from sdascoli/odeformer (MIT licence).
catalogue: odebench.json
outside: true
conditions: {noise: 0.05, drop: 0.5}
omit: [drift_*, empty, right_kind]
methods:
  empdyn: {}
  ceiling: {}
  pysindy-default: {use: pysindy}
  pysindy-tuned: {use: pysindy, variant: tuned}
  pysindy-weak: {use: pysindy, variant: weak}
  operon: {}
