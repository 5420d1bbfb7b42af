title: Long records of a map
section: Speed
description: >-
  The search looks at up to 10,000 rows, in stretches spread over the record, and the chosen law is then fitted to every
  row. With measurement noise that fit runs a Kalman filter.
catalogue: maps
systems: [ar2, logistic]
conditions: {rows: [10000, 100000, 1000000], noise: [0, 0.05], noise_model: additive}
warm_up: true
omit: ["drift_*"]
methods:
  empdyn: {kind: map}
tables:
  - by: [system, noise, rows]
    show: {Exact terms: share exact, CPU seconds: median cpu_seconds, Memory (MB): max memory_mb}
figures:
  - {x: rows, y: median cpu_seconds, by: system, panels: noise, log: [x, y], x_label: Rows, y_label: CPU seconds}
targets:
  - {what: "Memory at 1,000,000 rows (MB)", where: {rows: 1000000}, measure: max memory_mb, at_most: 2000}
  - what: Time for ten times the rows
    where: {rows: 1000000}
    over: {rows: 100000}
    measure: sum cpu_seconds
    at_most: 10
