title: SDEs in pure noise
section: Pure noise
description: >-
  Records with no law, on default settings, so that the kind of law is chosen too. Any drift is a false term, and so is a
  noise that depends on the state or on an input. A random walk is the hard case, since it seems to return to its own
  mean.
benchmark: sdes
catalogue: sdes
systems: [white-noise, random-walk, unrelated-inputs]
conditions: {rows: [100, 1000]}
seeds: 170
omit: ["drift_*", "diffusion*", "finding_*", "exact*", equations, coefficient_error, "*kind*", seconds, memory_mb]
methods: [empdyn]
quick: {conditions: {rows: 1000}, seeds: 2}
gallery: {seed: -1}
tables:
  - by: [system, rows]
    show: {No drift: share empty, No term at all: share no_term, CPU seconds: median cpu_seconds}
targets:
  - {what: No false term, measure: share no_term, at_least: 0.935}
