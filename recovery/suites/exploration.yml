title: Straight or curved
section: Derivatives
description: >
  Exploration, with default settings, on noisy records of ODEs and SDEs. Every predictor that a true equation holds is
  scored. A linear relation is right only if it is called linear, so finding no relation is a miss. A curved one is
  right if it is called quadratic or cubic.
benchmark: exploration
catalogue: shapes
conditions: {noise: [0.01, 0.05], noise_model: [additive, proportional]}
seeds: 20
methods: [empdyn]
quick: {systems: [decay, oscillator, logistic], conditions: {noise: 0.05, noise_model: additive}, seeds: 3}
tables:
  - {caption: All relations., by: [truth, noise], show: {Right: share right, Called curved: share called_curved}}
  - {caption: By system., by: [truth, system], show: {Right: share right, Called curved: share called_curved}}
targets:
  - {what: Linear relations called linear, where: {truth: linear}, measure: share right, at_least: 0.95}
  - {what: Curved relations called curved, where: {truth: curved}, measure: share right, at_least: 0.9}
quoted:
  - {what: Linear relations called linear, value: 78%, source: "EmpiricalDynamics, on its own test"}
