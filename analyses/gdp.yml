# A difference equation for a derived column.
format_version: 1
title: The growth of US output
abstract: >
  The logarithm of real GDP, quarterly from 1959 to 2009. The data are from the Federal Reserve Bank of St. Louis
  (FRED), as compiled by Skipper Seabold for statsmodels, and are in the public domain.

data: data/us-economy.csv
time: date
derive: {y: 100*log(gdp)}
states: [y]
labels: {y: 100 × log real GDP}

kind: map
forecast: 12
