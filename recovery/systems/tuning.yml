# Laws on which the search is developed. None is an ODEBench system. A pair [low, high] is drawn from the seed.
theta-logistic:
  title: Theta-logistic growth
  field: ecology
  equations: {N: r*N*(1 - (N/K)^theta)}
  constants: {r: [0.25, 0.4], K: [800, 1500], theta: [2.3, 3.6]}
  start: {N: [15, 150]}
  second_start: {N: [1700, 2100]}
  duration: 25
ricker-recruitment:
  title: Ricker recruitment with mortality
  field: ecology
  equations: {N: p*N*exp(-N/m) - d*N}
  constants: {p: [0.7, 1.1], m: [300, 600], d: [0.08, 0.15]}
  start: {N: [5, 120]}
  second_start: {N: [2200, 3000]}
  duration: 40
rosenzweig-macarthur:
  title: Rosenzweig–MacArthur predator and prey
  field: ecology
  equations:
    H: r*H*(1 - H/K) - a*H*P/(h + H)
    P: e*H*P/(h + H) - m*P
  constants: {r: [0.9, 1.2], K: [90, 110], a: [1.6, 2.2], h: [28, 36], e: [0.8, 1.0], m: [0.38, 0.44]}
  start: {H: [30, 80], P: [6, 25]}
  second_start: {H: [10, 20], P: [10, 30]}
  duration: 40
food-chain:
  title: Three-level food chain
  field: ecology
  equations:
    G: r*G*(1 - G/K) - a*G*H
    H: b*G*H - c*H*C - m*H
    C: e*H*C - d*C
  constants: {r: [1, 1.4], K: [900, 1200], a: [0.018, 0.024], b: [0.0018, 0.0024], c: [0.07, 0.1], m: [0.2, 0.3],
              e: [0.012, 0.016], d: [0.28, 0.36]}
  start: {G: [150, 600], H: [8, 50], C: [2, 8]}
  second_start: {G: [700, 1100], H: [30, 60], C: [6, 12]}
  duration: 30
mutualism:
  title: Mutualism with a saturating benefit
  field: ecology
  equations:
    A: r*A - a*A^2 + b*A*B/(h + B)
    B: s*B - c*B^2 + d*A*B
  constants: {r: [0.5, 0.7], a: [0.009, 0.012], b: [0.5, 0.7], h: [40, 70], s: [0.1, 0.15],
              c: [0.0018, 0.0024], d: [0.001, 0.0016]}
  start: {A: [2, 15], B: [2, 10]}
  second_start: {A: [20, 50], B: [40, 100]}
  duration: 30
michaelis-menten:
  title: Michaelis–Menten depletion
  field: chemistry
  equations: {S: -V*S/(K + S)}
  constants: {V: [2.0e-6, 2.6e-6], K: [1.5e-4, 3.0e-4]}
  start: {S: [6.0e-4, 1.1e-3]}
  second_start: {S: [1.2e-3, 1.8e-3]}
  duration: 700
consecutive-reactions:
  title: Dimerization followed by decay
  field: chemistry
  equations:
    A: -2*k*A^2
    B: k*A^2 - j*B
  constants: {k: [0.03, 0.06], j: [0.02, 0.04]}
  start: {A: [0.6, 1.5], B: [0.02, 0.2]}
  second_start: {A: [1.5, 2.2], B: [0.3, 0.6]}
  duration: 120
salnikov:
  title: Sal'nikov thermokinetic oscillator
  field: chemistry
  equations:
    A: m - k*A*exp(T)
    T: A*exp(T) - T
  constants: {m: [0.2, 0.24], k: [0.17, 0.2]}
  start: {A: [0.2, 0.45], T: [0.3, 0.9]}
  second_start: {A: [0.05, 0.15], T: [1.2, 1.8]}
  duration: 30
toggle-switch:
  title: Genetic toggle switch
  field: chemistry
  equations:
    U: a/(1 + (V/K)^2) - d*U
    V: b/(1 + (U/K)^2) - d*V
  constants: {a: [14, 18], b: [9, 11], K: [25, 35], d: [0.08, 0.11]}
  start: {U: [5, 30], V: [20, 45]}
  second_start: {U: [5, 15], V: [70, 100]}
  duration: 90
goodwin-oscillator:
  title: Goodwin's feedback loop
  field: chemistry
  equations:
    M: a/(1 + R^4) - b*M
    E: c*M - d*E
    R: e*E - f*R
  constants: {a: [0.8, 1.2], b: [0.17, 0.23], c: [0.35, 0.45], d: [0.17, 0.23], e: [0.25, 0.35], f: [0.17, 0.23]}
  start: {M: [0.1, 1], E: [0.1, 1], R: [0.1, 0.8]}
  second_start: {M: [1, 2], E: [0.1, 0.6], R: [1.5, 2.5]}
  duration: 60
torricelli:
  title: Torricelli's draining tank
  field: mechanics
  equations: {h: -k*sqrt(h)}
  constants: {k: [0.0045, 0.0055]}
  start: {h: [0.8, 1.6]}
  second_start: {h: [1.8, 2.5]}
  duration: 300
radiative-cooling:
  title: Cooling by radiation
  field: mechanics
  equations: {T: -k*(T^4 - A^4)}
  constants: {k: [2.0e-12, 4.0e-12], A: [380, 450]}
  start: {T: [1100, 1600]}
  second_start: {T: [200, 300]}
  duration: 2000
toda-oscillator:
  title: Damped Toda oscillator
  field: mechanics
  equations:
    x: v
    v: k*(exp(-b*x) - 1) - c*v
  constants: {k: [2, 3], b: [0.8, 1.3], c: [0.08, 0.15]}
  start: {x: [1.5, 3], v: [-1, 1]}
  second_start: {x: [-0.8, -0.4], v: [0.5, 1.5]}
  duration: 20
dry-friction:
  title: Spring with smoothed dry friction
  field: mechanics
  equations:
    x: v
    v: -k*x - f*tanh(v/w)
  constants: {k: [35, 50], f: [0.25, 0.35], w: [0.1, 0.16]}
  start: {x: [0.08, 0.14], v: [-0.2, 0.2]}
  second_start: {x: [-0.07, -0.04], v: [0.2, 0.5]}
  duration: 5
rigid-body:
  title: Euler's free rigid body
  field: mechanics
  equations:
    p: -a*q*r
    q: b*p*r
    r: -c*p*q
  constants: {a: [0.6, 0.8], b: [0.85, 1], c: [0.3, 0.45]}
  start: {p: [0.4, 0.8], q: [0.6, 1.1], r: [0.8, 1.3]}
  second_start: {p: [0.8, 1.1], q: [0.3, 0.6], r: [1, 1.4]}
  duration: 20
pendulum-on-spring:
  title: Pendulum with a torsion spring
  field: mechanics
  equations:
    x: v
    v: -g*sin(x) - k*x - c*v
  constants: {g: [8, 12], k: [1.5, 2.5], c: [0.2, 0.35]}
  start: {x: [2.2, 3.2], v: [-1, 1]}
  second_start: {x: [-1.5, -0.8], v: [2, 4]}
  duration: 10
coupled-springs:
  title: Two masses on springs
  field: mechanics
  equations:
    x: u
    u: -k*x + j*y - c*u
    y: v
    v: m*(x - y)
  constants: {k: [4.5, 6], j: [1.5, 2.2], m: [1.8, 2.6], c: [0.25, 0.4]}
  start: {x: [0.03, 0.08], u: [-0.05, 0.05], y: [-0.06, 0], v: [-0.05, 0.05]}
  second_start: {x: [-0.03, 0], u: [0.05, 0.1], y: [0.04, 0.08], v: [-0.05, 0.05]}
  duration: 20
generalized-growth:
  title: Sub-exponential growth of an outbreak
  field: epidemiology
  equations: {C: r*C^p}
  constants: {r: [0.6, 1], p: [0.6, 0.8]}
  start: {C: [3, 40]}
  second_start: {C: [500, 2000]}
  duration: 45
sirs:
  title: SIRS with waning immunity
  field: epidemiology
  equations:
    S: -b*S*I/N + w*(N - S - I)
    I: b*S*I/N - g*I
  constants: {b: [0.4, 0.55], g: [0.12, 0.16], w: [0.012, 0.02], N: 100000}
  start: {S: [70000, 98000], I: [100, 1500]}
  second_start: {S: [45000, 60000], I: [2000, 6000]}
  duration: 200
waterborne:
  title: Waterborne infection
  field: epidemiology
  equations:
    S: -b*S*W
    I: b*S*W - g*I
    W: a*I - d*W
  constants: {b: [0.6, 0.9], g: [0.2, 0.3], a: [0.12, 0.18], d: [0.12, 0.18]}
  start: {S: [0.75, 0.98], I: [0.004, 0.03], W: [0.001, 0.01]}
  second_start: {S: [0.55, 0.7], I: [0.05, 0.1], W: [0.001, 0.01]}
  duration: 70
solow:
  title: Solow's growth model
  field: economics
  equations: {k: s*k^a - d*k}
  constants: {s: [0.25, 0.35], a: [0.3, 0.45], d: [0.06, 0.09]}
  start: {k: [0.1, 1.5]}
  second_start: {k: [18, 25]}
  duration: 80
seasonal-inventory:
  title: Inventory under seasonal demand
  field: economics
  equations: {Q: a - k*Q + b*sin(w*t)}
  constants: {a: [80, 120], k: [0.18, 0.3], b: [50, 80], w: [0.45, 0.6]}
  start: {Q: [700, 1300]}
  second_start: {Q: [0, 150]}
  duration: 48
goodwin-phillips:
  title: Goodwin's growth cycle with an exponential Phillips curve
  field: economics
  equations:
    u: u*(a*exp(b*v) - c)
    v: v*(d - e*u)
  constants: {a: [0.018, 0.022], b: [2.8, 3.2], c: [0.11, 0.13], d: [0.28, 0.32], e: [0.55, 0.65]}
  start: {u: [0.25, 0.38], v: [0.45, 0.7]}
  second_start: {u: [0.55, 0.7], v: [0.5, 0.7]}
  duration: 80
kaldor:
  title: Kaldor's business cycle
  field: economics
  equations:
    Y: a*tanh(Y) - s*Y - b*K
    K: c*tanh(Y) - d*K
  constants: {a: [1.8, 2.2], s: [0.7, 0.9], b: [0.9, 1.1], c: [0.55, 0.7], d: [0.2, 0.28]}
  start: {Y: [0.3, 2], K: [-1, 0.5]}
  second_start: {Y: [-0.5, -0.1], K: [1, 1.8]}
  duration: 35
