title: Up to a million rows
section: Speed
description: >
  The Lorenz system at a step of 0.01, with additive noise of 1% of each state's standard deviation. Memory is the peak
  of the whole process, which also holds the benchmark's own copies of the record.
catalogue: chaos
systems: [lorenz]
conditions: {rows: [10000, 100000, 1000000], noise: 0.01, noise_model: additive}
warm_up: true
methods: [empdyn]
tables:
  - by: [rows]
    show:
      Exact terms: share exact
      Coefficient error: median coefficient_error
      Seconds: median seconds
      Memory (MB): max memory_mb
targets:
  - what: Time for 1,000,000 rows over that for 100,000
    where: {rows: 1000000}
    over: {rows: 100000}
    measure: median seconds
    at_most: 10
  - {what: "Memory for 1,000,000 rows, in MB", where: {rows: 1000000}, measure: max memory_mb, at_most: 2000}
