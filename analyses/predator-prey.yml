# A search for coupled equations, with a hypothesis to compare and a forecast.
format_version: 1
title: A predator and its prey
abstract: >
  Simulated data: six years of monthly counts of a prey that grows logistically and of its predator, with a
  log-normal error of 6%. The search is given the counts and nothing else.

data: data/predator-prey.csv
time: month
labels: {prey: Prey, predators: Predators}
symbols: {prey: N, predators: P}

hypotheses:
  Lotka–Volterra:
    prey: a*prey - b*prey*predators
    predators: c*prey*predators - d*predators

forecast: 24
