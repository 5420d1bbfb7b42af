# Chaotic systems at their usual constants.
lorenz:
  title: Lorenz
  field: physics
  equations: &lorenz
    x: s*(y - x)
    y: x*(r - z) - y
    z: x*y - b*z
  constants: &usual {s: 10, r: 28, b: 2.6666666666666665}
  start: {x: -8, y: 8, z: 27}
  second_start: {x: 1, y: 1, z: 1}
  step: 0.01
  rows: 1000
lorenz-from-one:
  title: Lorenz from (1, 1, 1)
  field: physics
  equations: *lorenz
  constants: *usual
  start: {x: 1, y: 1, z: 1}
  second_start: {x: -8, y: 8, z: 27}
  step: 0.005
  rows: 5000
lorenz-96:
  title: Lorenz-96 with 10 states
  field: physics
  equations:
    x1: (x2 - x9)*x10 - x1 + F
    x2: (x3 - x10)*x1 - x2 + F
    x3: (x4 - x1)*x2 - x3 + F
    x4: (x5 - x2)*x3 - x4 + F
    x5: (x6 - x3)*x4 - x5 + F
    x6: (x7 - x4)*x5 - x6 + F
    x7: (x8 - x5)*x6 - x7 + F
    x8: (x9 - x6)*x7 - x8 + F
    x9: (x10 - x7)*x8 - x9 + F
    x10: (x1 - x8)*x9 - x10 + F
  constants: {F: 8}
  start: {x1: [-2, 6], x2: [-2, 6], x3: [-2, 6], x4: [-2, 6], x5: [-2, 6],
          x6: [-2, 6], x7: [-2, 6], x8: [-2, 6], x9: [-2, 6], x10: [-2, 6]}
  step: 0.01
  rows: 2000
