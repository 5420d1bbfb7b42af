title: TVR on long records
section: Derivatives
description: >
  TVR with its order and λ chosen by holding rows out. Memory is that of the whole process.
benchmark: tvr
systems: [kinked, chaotic]
conditions: {rows: [10000, 100000], noise: [0.001, 0.05]}
methods: [empdyn]
tables:
  - by: [system, noise, rows]
    show: {CPU seconds: median cpu_seconds, Memory (MB): max memory_mb, Relative RMSE: mean rmse, Optimal: share optimal}
targets:
  - {what: "Memory at 100,000 rows (MB)", where: {rows: 100000}, measure: max memory_mb, at_most: 1000}
