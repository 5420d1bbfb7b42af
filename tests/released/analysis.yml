format_version: 1
title: Growth in two flasks
subtitle: Simulated counts
authors: [Flask study group]
abstract: Logistic growth with a rate for each flask.
labels: {N: Cell density}
units: {N: million per ml}
symbols: {N: nu}
figure_formats: [svg]
paper: us-letter

data: flasks.csv
encoding: utf-8
separator: ";"
decimal: ","
header: 1
missing: [-999]
rename: {Cells: N}
time: Day
time_unit: day
states: [N]
group: Flask
rows: [1, null]
where: {Note: ok}
time_range: [0, 14]
derivative: {method: savitzky_golay, window: 5, order: 2, compare: [spline]}
explore: {level: 0.05, predictors: [N], hypotheses: [Growth slows with density.]}

kind: ode
order: 1
errors: log
outliers: keep
equations: {N: r*N*(1 - (N/K)^theta)}
start: {r: 0.5}
bounds: {K: [0, null]}
fixed: {theta: 1}
by_run: [r]
hypotheses:
  Gompertz: {N: r*N*log(K/N)}
search:
  operators: [/, exp]
  custom_operators: ["hill(u) = u^2/(1 + u^2)"]
  max_terms: 4
  parsimony: 1.5
  population: 20
  iterations: 4
  required: {N: [N]}
  signs: {N: {N: positive}}
  explicit_time: false
  select: bic
backend: native
seed: 7
threads: 1

likelihood: corrected
measurement_noise: auto
correlated_noise: false
max_lag: 2
noise: {method: residuals, form: linear}
gls: {iterations: 3, tolerance: 0.01, folds: 3, weight_ratio: 100}
residuals: {lags: 3, level: 0.01, gls: false}

validation:
  folds: 2
  scheme: rolling
  horizon: 3
  gap: 1
  paths: 20
  level: 0.9
  bootstrap: {replicates: 10, method: parametric}
  within: {N: [-1, 20]}
  run: b
  sweep: {K: [5, 15]}
  sweep_points: 5
  draws: posterior
  expect: {fixed_points: 2, stability: [unstable, stable], bounded: {N: [0, null]}}
forecast:
  horizon: 4
  paths: 20
  scenarios:
    harvest: {initial: {N: N/2}, parameters: {K: 0.8*K}}
appendix: false
