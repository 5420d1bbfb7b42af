title: Waiting for a report
section: Speed
description: >
  Whole commands on the 21 rows of the Hudson's Bay lynx and hare record, each in a new process and an empty folder,
  with the kernels compiled. The *floor* is six trivial notebooks through the same kernel, papermill and Quarto as a
  report, to HTML and PDF. *imports* is `import numba, pandas, sympy`. *title* is a rerun with a new title.
benchmark: waiting
seeds: 3
warm_up: true
methods:
  floor: {}
  no-appendix: {use: report, arguments: [-p, appendix.replicates=0]}
  report: {}
  title: {}
  imports: {}
  discover: {}
tables:
  - show: {Seconds: median seconds, CPU seconds: median cpu_seconds, Memory (MB): max memory_mb}
targets:
  - what: A report without the recovery appendix, over the floor
    where: {method: no-appendix}
    over: {method: floor}
    measure: median seconds
    at_most: 2
  - what: A whole report, over the floor
    where: {method: report}
    over: {method: floor}
    measure: median seconds
    at_most: 4
  - what: A change of title, over the floor
    where: {method: title}
    over: {method: floor}
    measure: median seconds
    at_most: 1.3
  - what: empdyn discover, over the imports
    where: {method: discover}
    over: {method: imports}
    measure: median seconds
    at_most: 2
