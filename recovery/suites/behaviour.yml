title: Bifurcations, cycles and chaos
section: Validation
description: >
  Each law is given exactly, and analysed with default settings. A bifurcation counts only if it is given the right
  name. The normal forms are shifted so that they bifurcate at r = 0.7, where an error has a relative size. The
  exponent of the Lorenz system is itself known only numerically, to about the three digits shown.
benchmark: behaviour
systems: [fold, transcritical, pitchfork, hopf, lorenz-hopf, period-doubling, van-der-pol-period, lorenz-exponent,
          logistic-exponent]
methods:
  empdyn:
    fold: {equations: {x: r - 0.7 + x^2}, sweep: [0, 2], find: fold, known: 0.7}
    transcritical: {equations: {x: (r - 0.7)*x - x^2}, sweep: [0, 2], find: transcritical, known: 0.7}
    pitchfork: {equations: {x: (r - 0.7)*x - x^3}, sweep: [0, 2], find: pitchfork, known: 0.7}
    hopf:
      equations: {x: (r - 0.7)*x - y - x*(x^2 + y^2), y: x + (r - 0.7)*y - y*(x^2 + y^2)}
      sweep: [0, 2]
      find: hopf
      known: 0.7
    lorenz-hopf:
      equations: {x: 10*(y - x), y: x*(r - z) - y, z: x*y - 8/3*z}
      ranges: &attractor {x: [-20, 20], y: [-27, 27], z: [1, 48]}
      sweep: [0.5, 30]
      find: hopf
      known: 24.736842105263158
    period-doubling: {kind: map, equations: {x: r*x*(1 - x)}, sweep: [0.5, 4], find: period doubling, known: 3}
    van-der-pol-period:
      equations: {x: y, y: (1 - x^2)*y - x}
      ranges: {x: [-2, 2], y: [-3, 3]}
      find: period
      known: 6.6632868593
    lorenz-exponent:
      equations: {x: 10*(y - x), y: x*(28 - z) - y, z: x*y - 8/3*z}
      ranges: *attractor
      find: exponent
      known: 0.906
    logistic-exponent:
      kind: map
      equations: {x: 4*x*(1 - x)}
      ranges: {x: [0.1, 0.9]}
      find: exponent
      known: 0.6931471805599453
quick: {systems: [fold, period-doubling]}
tables:
  - by: [system]
    show: {Known: median known, Found: median found, Relative error: max error}
targets:
  - {what: Bifurcations named and located within 0.1%, where: {quantity: bifurcation}, measure: share close, at_least: 1}
  - {what: Relative error of a period, where: {quantity: period}, measure: max error, at_most: 0.001}
  - {what: Relative error of a Lyapunov exponent, where: {quantity: exponent}, measure: max error, at_most: 0.01}
