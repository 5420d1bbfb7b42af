title: Coverage of intervals and bands
section: Validation
description: >
  An ODE and a delay equation with measurement noise of a tenth of each state's standard deviation, an SDE and a map,
  each with new constants in every trial. The true form is fitted from automatic starts to all but the last ten rows. The table gives
  how often each constant's 95% interval holds the truth, and the share of true states and of measurements inside the
  95% simulation bands: over the record, and in a forecast of the ten rows that were held out. With a delay the
  paths share one past, so its bands are meant to be safe rather than exact.
benchmark: coverage
catalogue: coverage
seeds: 200
methods: [empdyn]
quick: {seeds: 2}
omit: [seconds, cpu_seconds, memory_mb]
tables:
  - by: [system]
    show:
      Constant a: share a
      Constant b: share b
      Constant c: share c
      States over the record: mean record_state
      Measurements over the record: mean record_measurement
      Forecast states: mean forecast_state
      Forecast measurements: mean forecast_measurement
targets:
  - {what: "ODE: interval of a", where: {system: ode}, measure: share a, at_least: 0.9, at_most: 0.99}
  - {what: "ODE: interval of b", where: {system: ode}, measure: share b, at_least: 0.9, at_most: 0.99}
  - {what: "ODE: interval of c", where: {system: ode}, measure: share c, at_least: 0.9, at_most: 0.99}
  - {what: "ODE: band over the record", where: {system: ode}, measure: mean record_state, at_least: 0.9, at_most: 0.99}
  - {what: "ODE: forecast band", where: {system: ode}, measure: mean forecast_state, at_least: 0.9, at_most: 0.99}
  - {what: "Delay: interval of a", where: {system: delay}, measure: share a, at_least: 0.9, at_most: 0.99}
  - {what: "Delay: interval of b", where: {system: delay}, measure: share b, at_least: 0.9, at_most: 0.99}
  - {what: "Delay: interval of c", where: {system: delay}, measure: share c, at_least: 0.9, at_most: 0.99}
  - {what: "Delay: band over the record", where: {system: delay}, measure: mean record_state, at_least: 0.9}
  - {what: "Delay: forecast band", where: {system: delay}, measure: mean forecast_state, at_least: 0.9}
  - {what: "SDE: interval of a", where: {system: sde}, measure: share a, at_least: 0.9, at_most: 0.99}
  - {what: "SDE: interval of b", where: {system: sde}, measure: share b, at_least: 0.9, at_most: 0.99}
  - {what: "SDE: interval of c", where: {system: sde}, measure: share c, at_least: 0.9, at_most: 0.99}
  - {what: "SDE: band over the record", where: {system: sde}, measure: mean record_state, at_least: 0.9, at_most: 0.99}
  - {what: "SDE: forecast band", where: {system: sde}, measure: mean forecast_state, at_least: 0.9, at_most: 0.99}
  - {what: "Map: interval of a", where: {system: map}, measure: share a, at_least: 0.9, at_most: 0.99}
  - {what: "Map: interval of b", where: {system: map}, measure: share b, at_least: 0.9, at_most: 0.99}
  - {what: "Map: interval of c", where: {system: map}, measure: share c, at_least: 0.9, at_most: 0.99}
  - {what: "Map: band over the record", where: {system: map}, measure: mean record_state, at_least: 0.9, at_most: 0.99}
  - {what: "Map: forecast band", where: {system: map}, measure: mean forecast_state, at_least: 0.9, at_most: 0.99}
