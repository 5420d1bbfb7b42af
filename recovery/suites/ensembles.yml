title: A thousand trajectories
section: Speed
description: >
  A thousand paths of the Lorenz system over five units of time, from starts scattered by 10%, with the same relative
  and absolute tolerances for every method. SciPy's `solve_ivp` is called in a loop, with its default method, RK45, and
  with LSODA, its quickest here. The error is the largest in the first ten paths, relative to their size.
benchmark: ensembles
catalogue: chaos
systems: [lorenz]
conditions: {paths: 1000, duration: 5, tolerance: 1.0e-6}
warm_up: true
methods:
  empdyn: {}
  empdyn-one-thread: {use: empdyn, threads: 1}
  solve_ivp: {method: RK45}
  solve_ivp-lsoda: {use: solve_ivp, method: LSODA}
quick: {conditions: {paths: 10}, methods: [empdyn]}
tables:
  - by: [method]
    show: {Seconds: median seconds, CPU seconds: median cpu_seconds, Error: max error}
targets:
  - what: Time of a loop over solve_ivp, over ours
    where: {method: solve_ivp}
    over: {method: empdyn}
    measure: median seconds
    at_least: 20
