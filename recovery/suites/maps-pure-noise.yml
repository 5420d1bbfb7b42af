title: Maps in pure noise
section: Pure noise
description: >-
  Records with no law, searched with `kind: map`. The right answer is white noise or a random walk; any other term is
  false.
catalogue: maps
systems: [white-noise, random-walk, unrelated-inputs]
conditions: {rows: [30, 300]}
seeds: 170
omit: ["drift_*", "finding_*", diffusion, equations, coefficient_error, exact, kind, right_kind, seconds, memory_mb]
methods:
  empdyn: {kind: map}
quick: {conditions: {rows: 300}, seeds: 3}
gallery: {seed: -1}
tables:
  - by: [system, rows]
    show: {Nothing found: share empty, CPU seconds: median cpu_seconds}
targets:
  - {what: No false term, measure: share empty, at_least: 0.935}
