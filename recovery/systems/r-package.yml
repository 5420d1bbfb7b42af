# The two benchmarks that the R package EmpiricalDynamics publishes.
lorenz:
  title: Lorenz from (1, 1, 1)
  field: physics
  equations: {x: 10*(y - x), y: x*(28 - z) - y, z: x*y - 8/3*z}
  start: {x: 1, y: 1, z: 1}
  second_start: {x: -8, y: 8, z: 27}
  step: 0.005
  rows: 5000
forced-cubic:
  title: Forced cubic SDE
  kind: sde
  equations: {Z: 10*sin(X) - 2.5*Z^3}
  diffusion: {Z: 0.10 + 0.06*abs(X)}
  inputs: {X: 3*sin(0.5*t)}
  start: {Z: 0}
  step: 0.005
  rows: 5000
  substeps: 1
