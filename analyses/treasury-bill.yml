# A specified stochastic differential equation, with dates for its times. Real rates have memory and bursts of
# volatility that this model lacks, so it also shows how a report reads when checks fail.
format_version: 1
title: The US Treasury bill rate as a diffusion
abstract: >
  The three-month Treasury bill rate, quarterly from 1959 to 2009. The data are from the Federal Reserve Bank of
  St. Louis (FRED), as compiled by Skipper Seabold for statsmodels, and are in the public domain.

data: data/us-economy.csv
time: date
time_unit: year
states: [rate]
labels: {rate: Treasury bill rate}
symbols: {rate: r}
units: {rate: "%"}

# The model of Chan, Karolyi, Longstaff and Sanders. Remove these four lines and set `kind: sde` to search.
equations:
  rate: kappa*(mu - rate)
diffusion:
  rate: sigma*rate^gamma

forecast: 5
