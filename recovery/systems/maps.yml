# Difference equations. Those named "-exact" have no noise in their steps: they are only measured with error.
logistic: &logistic
  title: Logistic map
  field: ecology
  kind: map
  equations: {x: r*x*(1 - x)}
  diffusion: {x: "0.005"}
  constants: {r: [3.65, 3.8]}
  start: {x: [0.3, 0.7]}
  rows: 500
logistic-exact: {<<: *logistic, title: "Logistic map, exact steps", diffusion: {}}
ricker: &ricker
  title: Ricker map
  field: ecology
  kind: map
  equations: {N: N*exp(r*(1 - N/K))}
  diffusion: {N: 0.1*N*exp(r*(1 - N/K))}
  constants: {r: [2.7, 3.0], K: [20, 200]}
  start: {N: [10, 30]}
  rows: 500
ricker-exact: {<<: *ricker, title: "Ricker map, exact steps", diffusion: {}}
henon: &henon
  title: Hénon map
  field: physics
  kind: map
  equations: {x: 1 - a*x^2 + y, y: b*x}
  diffusion: {x: "0.003", y: "0.001"}
  constants: {a: [1.33, 1.38], b: 0.3}
  start: {x: [0, 0.2], y: [0, 0.1]}
  rows: 500
henon-exact: {<<: *henon, title: "Hénon map, exact steps", diffusion: {}}
henon-lagged:
  <<: *henon
  title: Hénon map, seen in one column
  equations: {x: "1 - a*x^2 + b*lag(x, 1)"}
  diffusion: {x: "0.003"}
  start: {x: [0, 0.2]}
ar2:
  title: Autoregression of order 2
  field: economics
  kind: map
  equations: {x: "a*x + b*lag(x, 1)"}
  diffusion: {x: "1"}
  constants: {a: [0.6, 1.2], b: [-0.7, -0.35]}
  start: {x: [-1, 1]}
  rows: 500
seasonal:
  title: Seasonal autoregression
  field: economics
  kind: map
  equations: {x: "a*x + b*lag(x, 11)"}
  diffusion: {x: "1"}
  constants: {a: [0.3, 0.4], b: [0.4, 0.5]}
  start: {x: [-1, 1]}
  rows: 500
driven:
  title: Slow response to a switched input
  field: engineering
  kind: map
  equations: {x: a*x + b*u}
  diffusion: {x: "0.002"}
  inputs: {u: sign(sin(0.041*t + 0.1))}
  constants: {a: 0.98, b: 0.02}
  start: {x: 0}
  rows: 500
beverton-holt:
  title: Beverton–Holt map
  field: ecology
  kind: map
  equations: {N: r*N/(1 + N/K)}
  diffusion: {N: 0.2*r*N/(1 + N/K)}
  constants: {r: [1.5, 2.5], K: [50, 100]}
  start: {N: 1}
  rows: 500
delayed-logistic:
  title: Delayed logistic map
  field: ecology
  kind: map
  equations: {x: "r*x*(1 - lag(x, 1))"}
  diffusion: {x: 0.01*x}
  constants: {r: [2.03, 2.1]}
  start: {x: [0.3, 0.4]}
  rows: 500
two-species:
  title: Two species with Ricker growth
  field: ecology
  kind: map
  equations: {H: H*exp(r - a*H - b*P), P: P*exp(s + c*H - d*P)}
  diffusion: {H: 0.1*H*exp(r - a*H - b*P), P: 0.1*P*exp(s + c*H - d*P)}
  constants: {r: [2, 2.4], a: 0.02, b: 0.02, s: 0.3, c: 0.01, d: 0.025}
  start: {H: [30, 60], P: [20, 40]}
  rows: 500
white-noise:
  title: White noise
  kind: map
  equations: {x: m}
  diffusion: {x: "1"}
  constants: {m: [-5, 10]}
  start: {x: 2}
random-walk: &walk
  title: Random walk
  kind: map
  equations: {x: x}
  diffusion: {x: "1"}
  start: {x: [-5, 50]}
unrelated-inputs:
  <<: *walk
  title: Random walk beside unrelated inputs
  inputs: {u: sin(0.05*t), v: sign(sin(0.3*t + 0.1))}
