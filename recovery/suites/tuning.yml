title: Tuning laws against noise
section: ODEs
description: >
  The laws on which the search was tuned, from no noise to heavy noise. Figures here flatter empdyn; the held-out laws
  are the fair test. The protocol is ODEBench's.
catalogue: tuning
conditions: {noise: [0, 0.01, 0.05, 0.1, 0.2]}
omit: [drift_*, empty, right_kind]
methods:
  empdyn: {}
  ceiling: {}
  pysindy-default: {use: pysindy}
  pysindy-tuned: {use: pysindy, variant: tuned}
  pysindy-weak: {use: pysindy, variant: weak}
  operon: {}
quick: {systems: [michaelis-menten, rigid-body], conditions: {noise: 0.01}, methods: [empdyn, ceiling]}
gallery: {noise: 0.05, seed: 0}
figures:
  - caption: Recovery against noise, on the laws used for tuning.
    featured: true
    x: noise
    y: share generalization
    y_label: Generalization
  - {caption: Exact form against noise., x: noise, y: share exact, y_label: Exact form}
