# The records that every function and command is timed on. The step is fixed, so more rows make a longer record.
ode:
  title: Van der Pol oscillator
  equations: {x: a*y, y: -b*x + c*y - d*x^2*y}
  constants: {a: 1.3, b: 0.9, c: 0.6, d: 0.8}
  start: {x: 0.4, y: 0.3}
  step: 0.25
sde:
  title: Noisy logistic growth
  kind: sde
  equations: {x: r*x - q*x^2}
  diffusion: {x: s*x}
  constants: {r: 1.2, q: 0.4, s: 0.3}
  start: {x: 2}
  step: 0.1
map:
  title: Noisy quadratic map
  kind: map
  equations: {x: a - b*x^2}
  diffusion: {x: s}
  constants: {a: 1, b: 1.6, s: 0.01}
  start: {x: 0.3}
