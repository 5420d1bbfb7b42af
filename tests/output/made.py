"""Models and results made by hand, so that the output is tested apart from any search."""

import numpy as np
from validate.laws import single_run

from empdyn.base.model import Model
from empdyn.base.parser import parse
from empdyn.base.result import Result, parameter_table
from empdyn.spec.analysis import analysis_from


def model_of(laws, constants=None, kind="ode", noise=None, inputs=(), order=1):
    variables = [*laws, *(f"{state}'" for state in laws), "t", *inputs]
    drift, noise = ({state: parse(text, variables) for state, text in each.items()} for each in (laws, noise or {}))
    return Model(kind, drift, constants or {}, noise, inputs, order=order, step=1.0 if kind == "map" else None)


def result_of(laws, constants, error=0.001, rows=30, findings=(), **settings):
    model, times = model_of(laws, constants), np.arange(float(rows))
    fitted = np.sin(times[:, None] / 3 + np.arange(len(laws)))
    residuals = np.random.default_rng(0).normal(size=fitted.shape)
    series = single_run(times, fitted + 0.1 * residuals, tuple(laws))
    covariance = error**2 * np.eye(len(constants))
    parameters = parameter_table(list(constants), np.array(list(constants.values()), float), covariance, 25)
    analysis = analysis_from(settings)
    return Result(model, "trajectory", parameters, covariance, series, analysis, fitted, residuals, 0.0, 1, findings)
