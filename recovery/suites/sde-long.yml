title: An SDE of up to a million rows
section: Speed
description: >-
  The double well dx = (x − x³)dt + 0.7 dW at a step of 0.02, on default settings. Memory is the peak of the whole
  process, which also holds the benchmark's own copies of the record.
catalogue: sdes
systems: [double-well]
conditions: {rows: [10000, 100000, 1000000]}
seeds: 3
warm_up: true
methods: [empdyn]
tables:
  - by: [rows]
    show:
      Exact drift: share exact
      Coefficient error: median coefficient_error
      CPU seconds: median cpu_seconds
      Memory (MB): max memory_mb
targets:
  - what: CPU time for 1,000,000 rows over that for 100,000
    where: {rows: 1000000}
    over: {rows: 100000}
    measure: median cpu_seconds
    at_most: 10
  - {what: "Memory for 1,000,000 rows, in MB", where: {rows: 1000000}, measure: max memory_mb, at_most: 2000}
