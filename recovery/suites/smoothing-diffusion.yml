title: Why diffusion comes from increments
section: R package
description: >-
  The R package's SDE is differentiated by Savitzky–Golay filters of growing width, and its true form is fitted to each
  derivative. A wider window brings the derivative closer to the true drift, until it blurs the drift too. But the noise
  that it removes is the diffusion: the residuals keep about 1/√width of it, whatever form is then fitted to them. The
  quadratic variation of the raw increments, less the same fitted drift, keeps all of it.
benchmark: smoothing_diffusion
catalogue: r-package
systems: [forced-cubic]
conditions: {window: [3, 5, 11, 21, 41, 81]}
seeds: 5
omit: [seconds, memory_mb]
methods: [residuals, quadratic_variation]
quick: {conditions: {window: [5, 41]}, seeds: 1}
tables:
  - by: [window, method]
    show:
      RMSE of the derivative: median derivative_rmse
      Share of the diffusion kept: median kept
      Diffusion RMSE: median diffusion_rmse
      Drift RMSE: median drift_rmse
figures:
  - caption: The derivative's error against the true drift
    x: window
    y: median derivative_rmse
    where: {method: residuals}
    log: [x]
    x_label: Rows in the window
    y_label: RMSE of the derivative
  - caption: The estimated diffusion as a share of the true one
    x: window
    y: median kept
    log: [x]
    x_label: Rows in the window
    y_label: Share of the diffusion kept
targets:
  - {what: Share kept by quadratic variation, where: {method: quadratic_variation}, measure: min kept, at_least: 0.95}
  - what: Share kept by the residuals of a well-smoothed derivative
    where: {method: residuals, window: 41}
    measure: max kept
    at_most: 0.5
