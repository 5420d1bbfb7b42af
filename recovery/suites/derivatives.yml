title: Derivatives with no tuning
section: Derivatives
description: >
  `differentiate(values, times)` against PyNumDiff on six kinds of signal, with noise of 5% of the signal's deviation.
  Each PyNumDiff method is tuned by PyNumDiff's own optimiser, which is given the band limit of the clean signal but not
  the true derivative. The best of them is then picked for each record by its true error, which no user could do. The
  error is the RMSE of the derivative at all rows, ends included, over the derivative's standard deviation. PyNumDiff's four
  methods that call a convex solver take minutes to tune, and are left out.
  The automatic choice was developed on these same kinds of signal.
benchmark: derivatives
systems: [smooth, kinked, periodic, chaotic, trending, uneven]
conditions: {rows: 400, noise: 0.05}
seeds: 3
methods:
  empdyn: {}
  pynumdiff:
    functions:
      [kerneldiff, butterdiff, polydiff, savgoldiff, splinediff, spectraldiff, rbfdiff, waveletdiff, finitediff, rtsdiff]
quick: {seeds: 1, methods: [empdyn]}
tables:
  - caption: The error of the derivative, and the CPU time to tune the best method and all the methods.
    by: [system, method]
    show:
      Relative RMSE: mean rmse
      Seconds for the best: median own_seconds
      Seconds for all: median tuning_seconds
targets:
  - what: RMSE over that of PyNumDiff's best method, smooth
    where: {method: empdyn, system: smooth}
    over: {method: pynumdiff}
    measure: mean rmse
    at_most: 1
  - what: RMSE over that of PyNumDiff's best method, kinked
    where: {method: empdyn, system: kinked}
    over: {method: pynumdiff}
    measure: mean rmse
    at_most: 1
  - what: RMSE over that of PyNumDiff's best method, periodic
    where: {method: empdyn, system: periodic}
    over: {method: pynumdiff}
    measure: mean rmse
    at_most: 1
  - what: RMSE over that of PyNumDiff's best method, chaotic
    where: {method: empdyn, system: chaotic}
    over: {method: pynumdiff}
    measure: mean rmse
    at_most: 1
  - what: RMSE over that of PyNumDiff's best method, trending
    where: {method: empdyn, system: trending}
    over: {method: pynumdiff}
    measure: mean rmse
    at_most: 1
  - what: RMSE over that of PyNumDiff's best method, uneven
    where: {method: empdyn, system: uneven}
    over: {method: pynumdiff}
    measure: mean rmse
    at_most: 1
  - what: Time over the tuning time of PyNumDiff's best method alone
    where: {method: empdyn}
    over: {method: pynumdiff}
    measure: median own_seconds
    at_most: 0.1
