# A mixture of ODEs, SDEs, maps and records with no law.
growth: {equations: {x: r*x*(1 - x/K)}, constants: {r: [0.6, 1.2], K: [5, 50]}, start: {x: [0.2, 1]}, duration: 12, rows: 80}
decay: {equations: {x: -a*x + b}, constants: {a: [0.5, 2], b: [1, 2]}, start: {x: [5, 8]}, duration: 10}
predator-prey:
  {equations: {x: x - 0.5*x*y, y: -0.75*y + 0.25*x*y}, start: {x: [1.5, 2.5], y: [0.8, 1.2]}, step: 0.1, rows: 200}
oscillator: {equations: {x: y, y: -a*x - 0.2*y}, constants: {a: [1, 6]}, start: {x: [1, 2], y: 0}, duration: 15, rows: 120}
driven-decay: {equations: {x: -0.5*x + 2*u}, inputs: {u: sign(sin(0.9*t + 0.3))}, start: {x: 0}, step: 0.1, rows: 200}
fine-relaxation:
  {kind: sde, equations: {x: a*(3 - x)}, diffusion: {x: 0.5}, constants: {a: [0.5, 2]}, start: {x: 3}, step: 0.1, rows: 1000}
coarse-relaxation: {kind: sde, equations: {x: -x}, diffusion: {x: 0.5}, start: {x: 0}, step: 0.7, rows: 600, substeps: 100}
double-well: {kind: sde, equations: {x: x - x^3}, diffusion: {x: 0.7}, start: {x: 1}, step: 0.05, rows: 3000}
noisy-growth: {kind: sde, equations: {x: x - 0.5*x^2}, diffusion: {x: 0.3*x}, start: {x: 0.2}, step: 0.1, rows: 1000}
noisy-predator-prey:
  {kind: sde, equations: {x: x - 0.5*x*y, y: -0.75*y + 0.25*x*y}, diffusion: {x: 0.08*x, y: 0.08*y}, start: {x: 2, y: 1},
   step: 0.1, rows: 300, substeps: 100}
logistic-map: {kind: map, equations: {x: r*x*(1 - x)}, diffusion: {x: 0.005}, constants: {r: [3.65, 3.8]}, start: {x: [0.3, 0.7]}}
ricker-map:
  {kind: map, equations: {x: x*exp(r*(1 - x))}, diffusion: {x: 0.1*x*exp(r*(1 - x))}, constants: {r: [2.2, 3]},
   start: {x: [0.3, 0.7]}}
henon-map:
  {kind: map, equations: {x: 1 - 1.35*x^2 + y, y: 0.3*x}, diffusion: {x: 0.003, y: 0.001}, start: {x: [0, 0.2], y: 0}, rows: 200}
autoregression:
  {kind: map, equations: {x: "a*x + b*lag(x, 1)"}, diffusion: {x: 1}, constants: {a: [0.6, 1.2], b: [-0.7, -0.35]},
   start: {x: 0}, rows: 400}
white-noise: {kind: map, equations: {x: 3}, diffusion: {x: 1}, start: {x: [1.5, 4.5]}, rows: 200}
random-walk: {kind: sde, equations: {x: 0}, diffusion: {x: 1}, start: {x: [-20, 20]}, rows: 200, substeps: 1}
