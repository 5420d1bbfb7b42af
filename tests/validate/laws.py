"""Models with known laws, for the tests of simulation and validation."""

import numpy as np

from empdyn.base.model import Model
from empdyn.base.parser import parse
from empdyn.base.series import Series


def law(equations, kind="ode", noise=None, constants=None, **fields):
    variables = {*equations, *(name + "'" for name in equations), "t", *fields.get("inputs", ())}
    laws, noise_laws = (
        {name: parse(text, variables) for name, text in each.items()} for each in (equations, noise or {})
    )
    return Model(kind, laws, constants or {}, noise_laws, **fields)


def lorenz(rho=28.0):
    equations = {"x": "sigma*(y - x)", "y": "x*(rho - z) - y", "z": "x*y - beta*z"}
    ranges = {"x": (-20.0, 20.0), "y": (-27.0, 27.0), "z": (1.0, 48.0)}
    return law(equations, constants={"sigma": 10.0, "rho": rho, "beta": 8 / 3}, ranges=ranges)


def observed(model, start, times, noise=0.0, seed=0, **options):
    """A table of data from the model, with additive measurement noise."""
    table = model.simulate(start, times, seed=seed, **options)
    states = list(model.states)
    table[states] += noise * np.random.default_rng(seed).standard_normal((len(table), len(states)))
    return table[["t", *states, *model.inputs]]


LOGISTIC = {"N": "r*N*(1 - N/K)"}
PREDATION = {"x": "a*x - b*x*y", "y": "d*x*y - c*y"}


def logistic_data(seed=0, rows=40):
    return observed(law(LOGISTIC, constants={"r": 0.8, "K": 100}), 5, np.linspace(0, 12, rows), 2.0, seed)


def predation_data(seed=0, rows=100):
    truth = law(PREDATION, constants={"a": 1, "b": 0.5, "c": 0.75, "d": 0.25})
    return observed(truth, [2, 1], 0.2 * np.arange(rows), 0.05, seed)


def reverting_data(seed=0, rows=600):
    return observed(law({"x": "-x"}, "sde", {"x": "0.5"}), 0.3, 0.2 * np.arange(rows), seed=seed)


def autoregressive_data(seed=0, rows=200):
    return observed(law({"x": "1.2*x - 0.5*lag(x, 1)"}, "map", {"x": "0.3"}, step=1.0), 0.1, np.arange(rows), seed=seed)


def single_run(times, values, states):
    """A series of one run with no inputs, from arrays that are already clean."""
    rows = len(times)
    return Series(times, values, states, np.zeros((rows, 0)), (), np.ones(rows), np.array([0, rows]))
