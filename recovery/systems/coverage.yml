# One law of each kind and one with a delay, each with the constants a, b and c.
ode:
  title: Predator and prey, measured with error
  field: ecology
  equations: {x: a*x - b*x*y, y: b*x*y - c*y}
  constants: {a: [0.8, 1.2], b: [0.4, 0.6], c: [0.6, 0.9]}
  start: {x: [2.5, 3.5], y: [0.8, 1.2]}
  step: 0.3
  rows: 60
delay:
  title: Delayed logistic growth, at about twelve rows a cycle
  field: ecology
  equations: {x: "a*x*(1 - lag(x, b)/c)"}
  constants: {a: [0.95, 1.05], b: [1.7, 1.9], c: [8, 12]}
  start: {x: [2, 4]}
  step: 0.6
  rows: 80
sde:
  title: A square-root process
  field: finance
  kind: sde
  equations: {x: a - b*x}
  diffusion: {x: c*sqrt(x)}
  constants: {a: [1.5, 2.5], b: [0.8, 1.2], c: [0.3, 0.6]}
  start: {x: [1, 3]}
  step: 0.2
  rows: 600
  substeps: 50
map:
  title: Ricker recruitment with survivors from the year before
  field: ecology
  kind: map
  equations: {x: "a*x*exp(-x/b) + c*lag(x, 1)"}
  diffusion: {x: "0.08"}
  constants: {a: [4, 6], b: [0.8, 1.2], c: [0.1, 0.3]}
  start: {x: [0.5, 1]}
  rows: 120
