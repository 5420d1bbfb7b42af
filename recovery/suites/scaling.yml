title: Every function, command and stage
section: Speed
description: >
  Wall seconds on records of 50, 500 and 5,000 rows at one time step, with default settings, all cores and the kernels
  compiled. The record is of an ODE with two states and 2% noise, unless an SDE or a map is named; no search was
  tuned on these records. *Growth* is the time for 5,000 rows over that for 500: work in proportion to the rows
  gives 10.
benchmark: scaling
systems:
  [read, differentiate, differentiate by TVR, compare_derivatives, diagnose_sampling, explore_rates,
   discover, discover (SDE), discover (map), fit, fit (SDE), fit (map),
   Model.simulate, Model.simulate (SDE), Model.simulate (map), Result as text and code, plot, save, load,
   examine, examine (SDE), examine (map), cross_validate, cross_validate (SDE), cross_validate (map),
   compare_with_data, compare_with_data (SDE), compare_with_data (map), bootstrap, bootstrap (SDE), bootstrap (map),
   forecast, forecast (SDE), forecast (map), recovery_test, recovery_test (SDE), recovery_test (map),
   sensitivities, behaviour, fixed_points, limit_cycles, lyapunov_exponent, check_behaviour, sweep, sweep_draws,
   empdyn init, empdyn discover, empdyn run, empdyn run (SDE), "empdyn run, a batch of two (map)", empdyn verify (map),
   empdyn --help, empdyn settings, empdyn template explore, empdyn setup, empdyn recovery odebench --show,
   empdyn site --no-examples]
methods:
  empdyn: {rows: [50, 500, 5000]}
quick: {systems: [read, fit, load, sweep]}
tables:
  - caption: >
      Functions, once their modules are loaded. A quick one is the median of several calls. The functions run, run_batch
      and verify are timed as commands.
    where: {part: function}
    by: operation
    show: &sizes {50 rows: median small, 500 rows: median usual, "5,000 rows": median large, Growth: median growth}
  - caption: Commands, each in a new process, so with Python's start and the imports. A report is made as HTML and PDF.
    where: {part: command}
    by: operation
    show: *sizes
  - caption: The stages of those reports. Each includes the imports that it is the first to need.
    where: {part: stage}
    by: operation
    show: *sizes
  - caption: Commands that read no record. Setup finds everything already installed and compiled.
    where: {part: other command}
    by: operation
    show: {Seconds: median usual}
targets:
  - what: The greatest growth for ten times the rows
    measure: max growth
    at_most: 15
