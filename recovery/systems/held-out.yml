# Laws that are kept from the development of the search, and reported once. None is an ODEBench system.
von-bertalanffy:
  title: Von Bertalanffy growth in mass
  field: ecology
  equations: {m: a*m^(2/3) - b*m}
  constants: {a: [10, 14], b: [0.8, 1.1]}
  start: {m: [5, 150]}
  second_start: {m: [300, 600]}
  duration: 15
beverton-holt:
  title: Beverton–Holt recruitment with mortality
  field: ecology
  equations: {N: a*N/(1 + N/h) - d*N}
  constants: {a: [0.9, 1.3], h: [1500, 3000], d: [0.2, 0.3]}
  start: {N: [40, 700]}
  second_start: {N: [17000, 22000]}
  duration: 25
chemostat:
  title: Monod's chemostat
  field: ecology
  equations:
    S: D*(F - S) - y*m*S*X/(K + S)
    X: m*S*X/(K + S) - D*X
  constants: {D: [0.12, 0.18], F: [9, 12], y: [1.8, 2.3], m: [0.5, 0.65], K: [1.5, 2.5]}
  start: {S: [1, 6], X: [0.02, 0.2]}
  second_start: {S: [8, 12], X: [0.5, 1.5]}
  duration: 30
leslie-gower:
  title: Leslie–Gower predator and prey
  field: ecology
  equations:
    H: r*H - a*H*P
    P: s*P - b*P^2/H
  constants: {r: [0.9, 1.2], a: [0.08, 0.12], s: [0.3, 0.45], b: [2, 3]}
  start: {H: [20, 90], P: [2, 5]}
  second_start: {H: [100, 140], P: [12, 18]}
  duration: 25
may-leonard:
  title: May–Leonard cyclic competition
  field: ecology
  equations:
    A: A*(1 - A - a*B - b*C)
    B: B*(1 - B - a*C - b*A)
    C: C*(1 - C - a*A - b*B)
  constants: {a: [0.2, 0.35], b: [1.55, 1.7]}
  start: {A: [0.4, 0.8], B: [0.05, 0.2], C: [0.02, 0.15]}
  second_start: {A: [0.1, 0.2], B: [0.2, 0.3], C: [0.5, 0.7]}
  duration: 50
fractional-order:
  title: Reaction of fractional order
  field: chemistry
  equations: {C: -k*C^n}
  constants: {k: [0.02, 0.04], n: [1.35, 1.7]}
  start: {C: [0.3, 0.9]}
  second_start: {C: [1.1, 1.6]}
  duration: 500
elovich:
  title: Elovich adsorption
  field: chemistry
  equations: {q: a*exp(-b*q)}
  constants: {a: [2, 4], b: [0.1, 0.16]}
  start: {q: [0.5, 6]}
  second_start: {q: [15, 22]}
  duration: 120
gierer-meinhardt:
  title: Gierer–Meinhardt activator and inhibitor
  field: chemistry
  equations:
    A: r*A^2/H - m*A
    H: s*A^2 - n*H
  constants: {r: [0.9, 1.2], m: [0.9, 1.05], s: [0.9, 1.2], n: [1.15, 1.3]}
  start: {A: [0.5, 0.9], H: [0.35, 0.6]}
  second_start: {A: [1.5, 2], H: [1.1, 1.4]}
  duration: 20
autorepression:
  title: A gene that represses itself
  field: chemistry
  equations:
    M: a/(1 + (P/K)^3) - d*M
    P: b*M - e*P
  constants: {a: [1.5, 2.5], K: [150, 250], d: [0.06, 0.09], b: [1.2, 1.8], e: [0.025, 0.04]}
  start: {M: [0.5, 5], P: [5, 80]}
  second_start: {M: [12, 20], P: [300, 500]}
  duration: 120
repressilator:
  title: Repressilator
  field: chemistry
  equations:
    A: a/(1 + C^3) - d*A
    B: a/(1 + A^3) - d*B
    C: a/(1 + B^3) - d*C
  constants: {a: [0.45, 0.65], d: [0.09, 0.11]}
  start: {A: [2, 4], B: [0.2, 0.8], C: [0.3, 1.5]}
  second_start: {A: [0.2, 0.6], B: [1, 2], C: [3, 5]}
  duration: 120
cogging-rotor:
  title: Overdamped rotor with cogging
  field: mechanics
  equations: {x: w - a*sin(2*x)}
  constants: {w: [1.1, 1.3], a: [0.9, 1]}
  start: {x: [-1, 0.5]}
  second_start: {x: [-8, -6]}
  duration: 9
radial-orbit:
  title: Radial motion in a Kepler orbit
  field: mechanics
  equations:
    r: v
    v: h/r^3 - m/r^2
  constants: {h: [35, 44], m: 39.48}
  start: {r: [0.65, 0.8], v: [-1, 1]}
  second_start: {r: [1.15, 1.3], v: [-1, 1]}
  duration: 3
ship-roll:
  title: Ship roll with quadratic damping
  field: mechanics
  equations:
    x: v
    v: -k*x + b*x^3 - c*v*abs(v)
  constants: {k: [0.35, 0.45], b: [0.25, 0.32], c: [0.15, 0.25]}
  start: {x: [0.6, 0.9], v: [-0.1, 0.05]}
  second_start: {x: [-0.2, 0], v: [0.2, 0.35]}
  duration: 50
forced-oscillator:
  title: Harmonically forced oscillator
  field: mechanics
  equations:
    x: v
    v: -k*x - c*v + f*cos(w*t)
  constants: {k: [80, 110], c: [0.8, 1.3], f: [0.8, 1.4], w: [4, 6]}
  start: {x: [0.03, 0.07], v: [-0.2, 0.2]}
  second_start: {x: [-0.01, 0.01], v: [-0.6, -0.3]}
  duration: 5
henon-heiles:
  title: Hénon–Heiles star orbit
  field: mechanics
  equations:
    x: u
    u: -x - 2*c*x*y
    y: v
    v: -y - c*(x^2 - y^2)
  constants: {c: [0.9, 1.05]}
  start: {x: [0.1, 0.25], u: [0.15, 0.28], y: [-0.2, 0.1], v: [0.1, 0.2]}
  second_start: {x: [-0.2, -0.1], u: [0.05, 0.15], y: [0.15, 0.3], v: [-0.2, -0.1]}
  duration: 30
swinging-magnet:
  title: Compass needle with a second harmonic
  field: mechanics
  equations:
    x: v
    v: -a*sin(x) - b*sin(2*x) - c*v
  constants: {a: [3, 4.5], b: [0.9, 1.4], c: [0.15, 0.3]}
  start: {x: [1.8, 2.5], v: [-0.5, 0.3]}
  second_start: {x: [-0.5, 0], v: [-2.8, -2]}
  duration: 14
saturated-incidence:
  title: SIR with saturating incidence
  field: epidemiology
  equations:
    S: -b*S*I/(1 + I/h)
    I: b*S*I/(1 + I/h) - g*I
  constants: {b: [5.0e-5, 7.0e-5], h: [600, 1200], g: [0.1, 0.15]}
  start: {S: [7500, 10000], I: [5, 60]}
  second_start: {S: [5000, 6500], I: [200, 600]}
  duration: 80
ross-macdonald:
  title: Ross–Macdonald malaria
  field: epidemiology
  equations:
    H: a*M*(1 - H) - r*H
    M: b*H*(1 - M) - m*M
  constants: {a: [0.12, 0.2], r: [0.015, 0.025], b: [0.07, 0.11], m: [0.08, 0.12]}
  start: {H: [0.005, 0.05], M: [0.05, 0.3]}
  second_start: {H: [0.3, 0.5], M: [0.7, 0.9]}
  duration: 100
viral-dynamics:
  title: Virus within a host
  field: epidemiology
  equations:
    T: s - d*T - b*T*V
    I: b*T*V - a*I
    V: p*I - c*V
  constants: {s: [45, 60], d: [0.04, 0.06], b: [0.00012, 0.00016], a: [0.4, 0.55], p: [20, 26], c: [1.6, 2.1]}
  start: {T: [700, 1100], I: [1, 10], V: [10, 100]}
  second_start: {T: [450, 600], I: [20, 50], V: [100, 300]}
  duration: 50
two-towns:
  title: An epidemic that spreads to a second town
  field: epidemiology
  equations:
    S: -b*S*I
    I: b*S*I - g*I
    U: -U*(c*J + e*I)
    J: U*(c*J + e*I) - g*J
  constants: {b: [0.5, 0.65], g: [0.15, 0.2], c: [0.3, 0.4], e: [0.04, 0.08]}
  start: {S: [0.8, 0.98], I: [0.003, 0.02], U: [0.8, 0.99], J: [0.0005, 0.002]}
  second_start: {S: [0.55, 0.7], I: [0.02, 0.05], U: [0.8, 0.99], J: [0.02, 0.05]}
  duration: 70
price-adjustment:
  title: Price under isoelastic demand and linear supply
  field: economics
  equations: {p: a/p - b*p}
  constants: {a: [250, 400], b: [0.08, 0.13]}
  start: {p: [6, 25]}
  second_start: {p: [90, 120]}
  duration: 20
herding:
  title: Herding among traders
  field: economics
  equations: {x: v*(tanh(a*x) - x)}
  constants: {v: [0.25, 0.4], a: [1.8, 2.6]}
  start: {x: [0.01, 0.15]}
  second_start: {x: [-0.3, -0.1]}
  duration: 25
brander-taylor:
  title: Brander–Taylor population and resource
  field: economics
  equations:
    R: r*R*(1 - R/K) - a*L*R
    L: L*(f*R - d)
  constants: {r: [0.035, 0.045], K: 12000, a: [3.6e-6, 4.4e-6], f: [1.5e-5, 1.8e-5], d: [0.09, 0.11]}
  start: {R: [8500, 12000], L: [40, 600]}
  second_start: {R: [3000, 4500], L: [2000, 5000]}
  duration: 350
interest-investment-prices:
  title: Interest rate, investment and prices
  field: economics
  equations:
    x: z + (y - a)*x
    y: 1 - b*y - x^2
    z: -x - c*z
  constants: {a: [0.8, 1], b: [0.17, 0.23], c: [1.1, 1.3]}
  start: {x: [0.5, 1.5], y: [1.5, 3], z: [0.3, 1.2]}
  second_start: {x: [-1.2, -0.6], y: [0.5, 1.5], z: [-0.5, 0]}
  duration: 25
