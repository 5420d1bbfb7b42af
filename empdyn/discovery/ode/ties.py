"""The credit for coefficients that agree where there is a reason for it: one constant then serves for two.

The reasons are a term that takes from one state just what it gives to another, and equations that mirror each other.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from empdyn.discovery.description import pattern_of, place_of
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.uncertainty import scaled_covariance
from empdyn.discovery.terms import Naming, Term

_IMPLIED = 1e-9


class _Use(NamedTuple):
    name: str
    state: str
    term: Term
    positive: bool
    role: object


def _pairs(naming: Naming, states: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The names of the coefficients that might be one."""
    uses = []
    for state, equation, names in zip(states, naming.equations, naming.coefficient_names, strict=True):
        places = [place_of(term, state, len(states)) for term in equation.terms]
        pattern = pattern_of(equation, places)
        for (term, value), place, name in zip(equation.pairs(), places, names, strict=True):
            uses += [_Use(name, state, term, value > 0, (place.role, pattern))] if name else []
    for one, other in combinations(uses, 2):
        mirrored = one.positive == other.positive and one.role == other.role
        if one.state != other.state and (mirrored or (one.positive != other.positive and one.term == other.term)):
            yield one.name, other.name


@np.errstate(all="ignore")
def tied_constants(naming: Naming, record: Record, fit: Fit) -> float:
    """How many constants the ties save, best first. Each earns its Savage–Dickey ratio, up to the price of one."""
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
    return saved / math.log(record.cells)
