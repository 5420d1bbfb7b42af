"""The credit for coefficients that agree where there is a reason for it: one constant then serves for two.

The reasons are a term that takes from one state just what it gives to another, and equations that mirror each other.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from empdyn.base.expression import variable
from empdyn.discovery.description import pattern_of, role_of
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.uncertainty import scaled_covariance
from empdyn.discovery.terms import Naming

_IMPLIED = 1e-9


def _pairs(naming: Naming, states: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The names of the coefficients that might be one."""
    owners = list(map(variable, states))
    patterns = list(map(pattern_of, naming.equations, owners))
    uses = [
        (index, term, value, name)
        for index, (equation, names) in enumerate(zip(naming.equations, naming.coefficient_names, strict=True))
        for (term, value), name in zip(equation.pairs(), names, strict=True)
        if name
    ]
    for (i, term, value, name), (j, other, other_value, other_name) in combinations(uses, 2):
        if i != j and (
            term == other
            if value * other_value < 0
            else patterns[i] == patterns[j] and role_of(term, owners[i]) == role_of(other, owners[j])
        ):
            yield name, other_name


def credit(naming: Naming, record: Record, fit: Fit) -> float:
    """The deviance saved by tying coefficients, best first. Each saves its Savage–Dickey ratio, up to log n."""
    places = [list(map(fit.program.parameters.index, pair)) for pair in _pairs(naming, record.series.states)]
    if not places:
        return 0.0
    values, (first, second) = fit.constants.values, np.array(places).T
    signs = np.diag(np.sign(values))
    contrasts = signs[first] - signs[second]
    gaps, covariance = contrasts @ values, contrasts @ scaled_covariance(record, fit) @ contrasts.T
    least, saved = _IMPLIED * covariance.diagonal() + 1e-300, 0.0
    for _ in places:
        variances = np.maximum(covariance.diagonal(), least)
        sharpness = np.log(np.clip(values[first] ** 2 / variances, 1, record.cells))
        gains = np.where(variances > least, sharpness - gaps**2 / variances, 0.0)
        if not gains[best := int(np.argmax(gains))] > 0:
            break
        # The rest are judged given this tie, so that one which it implies earns nothing.
        saved, pull = saved + float(gains[best]), covariance[best] / variances[best]
        gaps, covariance = gaps - pull * gaps[best], covariance - np.outer(pull, covariance[best])
    return saved
