title: Short and long records
section: ODEs
description: Every third of the tuning laws, sampled more or less densely over the same span of time.
catalogue: tuning
systems: [theta-logistic, food-chain, consecutive-reactions, goodwin-oscillator, toda-oscillator, pendulum-on-spring,
          sirs, seasonal-inventory]
conditions: {noise: 0.05, rows: [25, 50, 150, 600]}
omit: [drift_*, empty, right_kind]
methods:
  empdyn: {}
  ceiling: {}
  pysindy-tuned: {use: pysindy, variant: tuned}
  pysindy-weak: {use: pysindy, variant: weak}
figures:
  - {caption: Generalization against the number of rows., x: rows, y: share generalization, log: [x], y_label: Generalization}
