"""Records of known maps, made without the package's own simulator."""

import numpy as np
import pandas as pd

import empdyn
from empdyn.base.expression import map_leaves, parameter
from empdyn.discovery.terms import expanded

STEPS = {
    "logistic": (lambda x, e: 3.7 * x[-1] * (1 - x[-1]) + 0.005 * e, 0.3),
    "ricker": (lambda x, e: x[-1] * np.exp(2.8 * (1 - x[-1] / 50) + 0.1 * e), 20.0),
    "henon": (lambda x, e: 1 - 1.35 * x[-1] ** 2 + 0.3 * x[-2] + 0.003 * e, 0.1),
    "ar2": (lambda x, e: 1.2 * x[-1] - 0.5 * x[-2] + e, 0.0),
}
TERMS = {
    "logistic": {"x", "x**2"},
    "ricker": {"x*exp(`·`*x)"},
    "henon": {"1", "x**2", "lag(x, 1)"},
    "ar2": {"x", "lag(x, 1)"},
}


def iterated(step, first, shocks):
    values = [first, first]
    for shock in shocks[1:]:
        values.append(step(values, shock))
    return pd.DataFrame({"t": np.arange(len(shocks)), "x": np.array(values[1:], float)})


def record(name, rows=300, seed=0, process=1.0, measurement=0.0):
    random = np.random.default_rng(seed)
    data = iterated(*STEPS[name], process * random.normal(size=rows))
    return data.assign(x=data.x + measurement * data.x.std() * random.normal(size=rows))


def driven(memory, pushes):
    """x[k+1] = memory·x[k] + pushes[k]"""
    return iterated(lambda x, push: memory * x[-1] + push, 0.0, np.append(0, pushes[:-1]))


def discover(data, **settings):
    return empdyn.discover(data, **{"kind": "map", "threads": 1, **settings})


def fit(equations, data, **settings):
    return empdyn.fit(equations, data, **{"kind": "map", "threads": 1, **settings})


def coefficients(result, state="x"):
    """Each term's coefficient, by the term's shape."""
    values = result.model.constants
    law = map_leaves(result.model.laws[state], lambda n: parameter(value=values[n.name]) if n.op == "par" else n)
    return {term.shape: value for term, value in expanded(law).pairs()}


def codes(result):
    return {finding.code for finding in result.findings}


def covers(result, **truth):
    """Whether each true value is within four standard errors."""
    table = result.parameters
    return all(abs(table.estimate[name] - value) < 4 * table.std_error[name] for name, value in truth.items())
