"""Stage 5: cross-validation, simulation against the data, the law's behaviour, forecasts and the recovery test."""
