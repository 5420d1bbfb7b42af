decay: {title: Exponential decay, field: physics, equations: {x: -a*x}, constants: {a: [0.4, 0.7]}, start: {x: [2, 4]}, duration: 6, rows: 200}
growth: {title: Exponential growth, field: biology, equations: {x: a*x}, constants: {a: [0.3, 0.5]}, start: {x: [1, 2]}, duration: 6, rows: 200}
driven:
  {title: Driven relaxation, field: engineering, equations: {x: -a*x + b*u}, inputs: {u: sin(t)}, constants: {a: [0.4, 0.8], b: 2}, start: {x: 0}, duration: 20, rows: 200}
oscillator:
  {title: Damped oscillator, field: physics, equations: {x: y, y: -k*x - c*y}, constants: {k: [0.8, 1.2], c: [0.2, 0.3]}, start: {x: 2, y: 0}, duration: 20, rows: 200}
reverting:
  {title: Ornstein–Uhlenbeck, field: physics, kind: sde, equations: {x: -a*x}, diffusion: {x: s}, constants: {a: [0.8, 1.2], s: 0.7}, start: {x: 0}, step: 0.2, rows: 1000}
predation:
  title: Lotka–Volterra
  field: ecology
  equations: {x: a*x - 0.5*x*y, y: -b*y + 0.25*x*y}
  constants: {a: [0.9, 1.1], b: [0.7, 0.8]}
  start: {x: 2, y: 1}
  duration: 20
  rows: 200
logistic: {title: Logistic growth, field: ecology, equations: {x: r*x*(1 - x)}, constants: {r: [0.9, 1.2]}, start: {x: [0.02, 0.05]}, duration: 8, rows: 200}
enzyme:
  {title: Michaelis–Menten, field: chemistry, equations: {x: -2*x/(k + x)}, constants: {k: [0.4, 0.6]}, start: {x: 3}, duration: 3, rows: 200}
duffing:
  {title: Duffing oscillator, field: physics, equations: {x: y, y: x - x^3 - c*y}, constants: {c: [0.2, 0.3]}, start: {x: 2, y: 0}, duration: 20, rows: 200}
double-well:
  {title: Double well, field: physics, kind: sde, equations: {x: a*(x - x^3)}, diffusion: {x: s}, constants: {a: [0.8, 1.2], s: 0.7}, start: {x: 0}, step: 0.2, rows: 1000}
