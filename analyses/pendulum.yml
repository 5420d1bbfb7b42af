# A second-order law from the position alone.
format_version: 1
title: A damped pendulum, from its angle alone
abstract: >
  Simulated data: a pendulum released at 2.4 rad, whose angle is read 20 times a second with an error of 0.03 rad.
  Its velocity is not measured.

data: data/pendulum.csv
time: time (s)
order: 2
units: {theta: rad}

validation:
  expect: {bounded: true, chaos: false}
