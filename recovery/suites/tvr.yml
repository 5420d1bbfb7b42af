title: The speed of TVR
section: Derivatives
description: >
  One solve of first-order TVR on 2,000 rows, at equal λ. The dense statement has the slopes as its unknowns and a full
  integration matrix, and goes to the same solver. PyNumDiff's `tvrdiff` uses the solver that it chooses. The difference
  is the largest between a method's smoothed values and the banded ones, over the deviation of the data.
benchmark: tvr
systems: [kinked, smooth]
conditions: {rows: 2000, noise: 0.05, penalty: 3}
seeds: 2
warm_up: true
methods:
  empdyn: {}
  pynumdiff: {}
  dense: {only: {seeds: 1}}
quick: {systems: [kinked], seeds: 1, methods: [empdyn]}
tables:
  - show: {Seconds: median seconds, CPU seconds: median cpu_seconds, Relative RMSE: mean rmse, Difference: max difference}
targets:
  - {what: Largest difference from the dense statement, where: {method: dense}, measure: max difference, at_most: 0.0001}
  - {what: Speed-up over the dense statement, where: {method: dense}, over: {method: empdyn}, measure: median cpu_seconds, at_least: 100}
  - {what: Speed-up over tvrdiff, where: {method: pynumdiff}, over: {method: empdyn}, measure: median cpu_seconds, at_least: 2}
