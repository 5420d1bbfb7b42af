title: Every function, command and stage
section: Speed
description: >
  Seconds on records of 50, 500 and 5,000 rows at one time step, with default settings and the kernels compiled. The
  record is of an ODE with two states and 2% noise, unless another kind is named. Commands are new processes, so they
  include Python's start and the imports, and each stage includes the imports that it is the first to need. *Growth* is
  the time for 5,000 rows over that for 500: work in proportion to the rows gives 10. The commands `template`,
  `settings` and `setup` read no data, and the functions `run`, `run_batch` and `verify` are timed as commands.
benchmark: scaling
systems:
  [read, differentiate, differentiate by TVR, compare_derivatives, diagnose_sampling, explore_rates,
   discover, discover (SDE), discover (map), fit,
   fit (SDE), fit (map), simulate, simulate (SDE), simulate (map), save, load, plot,
   examine, examine (SDE), cross_validate,
   cross_validate (SDE), compare_with_data, bootstrap, sensitivities, behaviour, fixed_points, limit_cycles,
   lyapunov_exponent, check_behaviour, sweep, sweep_draws, forecast, recovery_test, empdyn init, empdyn discover,
   empdyn run, "empdyn run, a batch of two", empdyn verify]
methods:
  empdyn: {rows: [50, 500, 5000]}
quick: {systems: [read, fit, load, sweep]}
tables:
  - by: operation
    show: {50 rows: median small, 500 rows: median usual, "5,000 rows": median large, Growth: median growth}
targets:
  - what: The greatest growth for ten times the rows
    measure: max growth
    at_most: 15
