title: The R package's SDE benchmark
section: R package
description: >-
  dZ = (10 sin X − 2.5Z³)dt + (0.10 + 0.06|X|)dW with X = 3 sin(0.5t), in 5,000 Euler steps of 0.005. The published
  search was handed sin X, Z³ and |X|; every route here gets t, Z and X alone. `default` uses the likelihood of the raw
  increments and chooses the kind of law itself. `classical` takes the TVR derivative, searches against it, reweights by
  iterative GLS and takes the diffusion from quadratic variation. `classical-residuals` takes it from the derivative's
  residuals. R² is 1 − SSE/SST, which a squared correlation is not, so compare with the published figures by RMSE.
catalogue: r-package
systems: [forced-cubic]
seeds: 10
warm_up: true
methods:
  default: {use: empdyn}
  classical: {use: empdyn, kind: sde, against: derivative, derivative: tvr}
  classical-residuals: {use: empdyn, kind: sde, against: derivative, derivative: tvr, noise: {method: residuals}}
tables:
  - show:
      Drift RMSE: median drift_rmse
      Drift R²: median drift_r2
      Exact drift: share exact
      Diffusion RMSE: median diffusion_rmse
      Diffusion R²: median diffusion_r2
      Exact diffusion: share exact_diffusion
      CPU seconds: median cpu_seconds
targets:
  - {what: Drift RMSE by the default route, where: {method: default}, measure: median drift_rmse, at_most: 0.09}
  - what: Diffusion RMSE by the default route
    where: {method: default}
    measure: median diffusion_rmse
    at_most: 0.004
  - what: Drift RMSE by the classical route, against the published figure
    where: {method: classical}
    measure: median drift_rmse
    at_most: 0.547
  - what: Diffusion RMSE by the classical route, against the published figure
    where: {method: classical}
    measure: median diffusion_rmse
    at_most: 0.063
quoted:
  - {what: Drift RMSE, value: "0.547", source: The R package EmpiricalDynamics}
  - {what: Drift R², value: "0.841", source: The R package EmpiricalDynamics}
  - {what: Diffusion RMSE, value: "0.063", source: The R package EmpiricalDynamics}
  - {what: Diffusion R², value: "0.985", source: The R package EmpiricalDynamics}
