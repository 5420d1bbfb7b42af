title: The R package's Lorenz benchmark
section: R package
description: >-
  5,000 rows without noise. The published search was handed Y − X, XZ and XY; both routes here get the raw columns.
  `default` fits trajectories and chooses the kind of law itself. `classical` takes the TVR derivative, searches against
  it and reweights by iterative GLS. R² is 1 − SSE/SST of the found rates against the true ones.
catalogue: r-package
systems: [lorenz]
warm_up: true
methods:
  default: {use: empdyn}
  classical: {use: empdyn, kind: ode, against: derivative, derivative: tvr}
tables:
  - show:
      Exact terms: share exact
      R² of x': median drift_r2_x
      R² of y': median drift_r2_y
      R² of z': median drift_r2_z
      Coefficient error: median coefficient_error
      CPU seconds: median cpu_seconds
targets:
  - {what: Exactly the seven terms by both routes, measure: share exact, at_least: 1}
quoted:
  - {what: "R² of x', y' and z'", value: "0.937, 0.960, 0.914", source: The R package EmpiricalDynamics}
