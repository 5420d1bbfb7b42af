# Stochastic laws. Each is simulated with Euler–Maruyama steps far shorter than the step between its rows.
relaxation:
  {title: Ornstein–Uhlenbeck, kind: sde, equations: {x: -x}, diffusion: {x: 0.5}, start: {x: 0}, rows: 20000, step: 0.05,
   substeps: 200}
double-well:
  {title: Double well, kind: sde, equations: {x: x - x^3}, diffusion: {x: 0.7}, start: {x: 1}, rows: 20000, step: 0.02}
square-root:
  {title: Square-root noise, kind: sde, equations: {x: 2 - x}, diffusion: {x: 0.5*sqrt(x)}, start: {x: 2}, rows: 20000,
   step: 0.02}
multiplicative:
  {title: Multiplicative noise, kind: sde, equations: {x: x - 0.5*x^2}, diffusion: {x: 0.3*x}, start: {x: 2},
   rows: 20000, step: 0.02}
limit-cycle:
  {title: Noisy van der Pol oscillator, kind: sde, equations: {x: y, y: y - x - x^2*y}, diffusion: {x: 0.3, y: 0.5},
   start: {x: 1, y: 0}, rows: 10000, step: 0.02}
spiral:
  {title: Spiral with correlated noise, kind: sde, equations: {x: -x + 2*y, y: -2*x - y}, diffusion: {x: 0.3, y: 0.5},
   correlation: [[1, 0.6], [0.6, 1]], start: {x: 0, y: 0}, rows: 10000, step: 0.05}
white-noise: {title: White noise, kind: map, equations: {x: 3}, diffusion: {x: 1}, start: {x: [1.5, 4.5]}}
random-walk: {title: Random walk, kind: sde, equations: {x: 0}, diffusion: {x: 1}, start: {x: [-20, 20]}, substeps: 1}
unrelated-inputs:
  {title: Random walk beside unrelated inputs, kind: sde, equations: {x: 0}, diffusion: {x: 1}, start: {x: [-20, 20]},
   inputs: {u: sin(0.11*t), v: sign(sin(0.047*t + 1))}, substeps: 1}
