"""Which parts a map's noise has: added at each step or to each measurement, constant or growing with the level."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from empdyn.base.expression import Node, number
from empdyn.base.measurement import Measurement
from empdyn.base.model import Model
from empdyn.discovery.regression.families import COUNTS, family_price
from empdyn.discovery.regression.filtering import (
    MEASURED,
    MEASURED_SHARE,
    PROCESS,
    PROCESS_SHARE,
    SHARES,
    Filter,
    Filtered,
    Variances,
)
from empdyn.discovery.regression.lattice import Lattice
from empdyn.discovery.starts import size_of
from empdyn.spec.analysis import Analysis

_PART_PRICE = 3.0


def may_be_measured(analysis: Analysis) -> bool:
    return analysis.measurement_noise is not False and analysis.errors not in COUNTS


def is_measured(fit: Filtered) -> bool:
    return any(part >= MEASURED for _, part in fit.variances)


def full_noises(
    errors: Mapping[str, Measurement], lattice: Lattice, analysis: Analysis
) -> Iterator[tuple[dict[str, Measurement], Variances]]:
    """For each scale that `errors` allows, every part of the noise, sharing out what a regression left unexplained."""
    columns = {
        state: column[np.isfinite(column)] for state, column in zip(lattice.states, lattice.values.T, strict=True)
    }
    observed = {state: column for state, column in columns.items() if len(column)}
    positive = {state for state, column in observed.items() if column.min() > 0}
    scales = [positive] if analysis.errors == "log" else [set(), positive] if analysis.errors == "auto" else [set()]
    for logs in dict.fromkeys(map(frozenset, scales)):
        variances = {}
        for state, column in observed.items():
            size = size_of(column)
            variance = float(np.mean(errors[state].deviation(column) ** 2)) / (size**2 if state in logs else 1)
            growing = state not in logs and analysis.errors != "additive"
            parts = [PROCESS, *([MEASURED] if analysis.measurement_noise is not False else [])]
            for part in parts:
                variances[state, part] = variance / (6 if growing else 3)
                if growing:
                    variances[state, part + 1] = variance / 6 / size**2
        yield {state: Measurement("log" if state in logs else "additive") for state in columns}, variances


def _part_price(part: int, cells: int) -> float:
    # Process noise is cheap, because without it a slow wander of the state is bought with false terms.
    return math.log(cells) if part in SHARES else _PART_PRICE


def noise_price(fit: Filtered, cells: int) -> float:
    """What the noise adds to a score. A part that the law does not need costs only what its absence would lose."""
    if fit.deviance == math.inf:
        return math.inf
    parts = sum(min(strength, _part_price(part, cells)) for (_, part), strength in fit.strengths().items())
    return parts + math.log(cells) + sum(family_price(errors, cells) for errors in fit.errors.values())


def simplest_noise(fit: Filtered, lattice: Lattice, analysis: Analysis, depth: int | None = None) -> Filtered:
    """Drop, weakest first, the parts of the noise that are not worth their price."""
    strengths = fit.strengths()
    for key in sorted(strengths, key=lambda key: strengths[key] - _part_price(key[1], len(lattice))):
        (state, part), wholes = key, Filter(fit, lattice, depth).wholes()
        others = {other: value for other, value in fit.variances.items() if other != key}
        kept = [other for other in others if other[0] == state]
        if not kept or (analysis.measurement_noise is True and part >= MEASURED > max(kept)[1]):
            continue
        share = fit.variances[key] / wholes[key] / len(kept)
        others |= {other: others[other] + share * wholes[other] for other in kept}
        simpler = Filter(replace(fit, variances=others), lattice, depth).fitted(2e-2, 15 if share else 0)
        if simpler.deviance < fit.deviance + _part_price(part, len(lattice)):
            fit = simpler
    return fit


def split_noise(fit: Filtered) -> tuple[dict[str, Measurement], dict[str, Measurement]]:
    """The process noise and the measurement errors, each for the states that have it."""

    def errors(first: int, second: int) -> dict[str, Measurement]:
        found = {}
        for state in fit.laws:
            floor, share = (math.sqrt(fit.variances.get((state, part), 0)) for part in (first, second))
            if (state, second) in fit.variances:
                found[state] = Measurement("proportional", floor, share)
            elif (state, first) in fit.variances:
                logarithmic = fit.errors[state].family == "log"
                found[state] = Measurement("log", share=floor) if logarithmic else Measurement(floor=floor)
        return found

    return errors(PROCESS, PROCESS_SHARE), errors(MEASURED, MEASURED_SHARE)


def as_fields(process: Mapping[str, Measurement]) -> tuple[dict[str, Node], dict[str, Measurement]]:
    """A model's `noise_laws` and `scatter`."""
    additive = {state: number(errors.floor) for state, errors in process.items() if errors.family == "additive"}
    return additive, {state: errors for state, errors in process.items() if state not in additive}


def process_noise(model: Model) -> dict[str, Measurement]:
    """The inverse of `as_fields`."""
    return {state: Measurement(floor=law.value) for state, law in model.noise_laws.items()} | dict(model.scatter)


def joined_noise(model: Model) -> tuple[dict[str, Measurement], Variances]:
    """The inverse of `split_noise`: a model's noise as the filter takes it."""
    families, variances = dict.fromkeys(model.states, Measurement()), {}
    for first, source in ((PROCESS, process_noise(model)), (MEASURED, model.measurements)):
        for state, errors in source.items():
            if errors.family == "log":
                families[state], variances[state, first] = errors, errors.share**2
                continue
            if errors.floor or errors.family == "additive":
                variances[state, first] = errors.floor**2
            if errors.family == "proportional":
                variances[state, first + 1] = errors.share**2
    return families, variances
