title: Time side by side
section: Speed
description: >
  The time that each method takes for an ODEBench system, on one core and warm: the first system is run once before
  the clock starts. Operon has 100,000 evaluations an equation. PySR has its default number of iterations, and is run
  on every tenth system from the fifth. It is compared by CPU time, which on one core is the wall time of a quiet
  machine.
credit: ODEBench is by d'Ascoli et al. (2024), from sdascoli/odeformer (MIT licence).
catalogue: odebench.json
outside: true
conditions: {noise: 0.05}
warm_up: true
omit: [drift_*, empty, right_kind]
methods:
  empdyn: {}
  operon: {}
  pysr: {only: {systems: &sample [5, 15, 25, 35, 45, 55]}}
tables:
  - caption: All systems.
    where: {method: [empdyn, operon]}
    show:
      Median seconds: median seconds
      Slowest: max seconds
      Median CPU seconds: median cpu_seconds
      Generalization: count generalization
      Memory (MB): max memory_mb
  - caption: The systems on which PySR is run.
    where: {system: *sample}
    show:
      Generalization: count generalization
      Reconstruction: count reconstruction
      Exact form: count exact
      Coefficient error: median coefficient_error
      CPU seconds: median cpu_seconds
      Memory (MB): max memory_mb
figures:
  - caption: Accuracy against time, on the systems on which PySR is run.
    where: {system: *sample}
    x: median cpu_seconds
    y: share generalization
    log: [x]
    x_label: Median CPU seconds a system
    y_label: Generalization
targets:
  - what: Median wall time over Operon's
    where: {method: empdyn}
    over: {method: operon}
    measure: median seconds
    at_most: 1
  - what: Median CPU time over PySR's
    where: {method: empdyn, system: *sample}
    over: {method: pysr}
    measure: median cpu_seconds
    at_most: 0.1
