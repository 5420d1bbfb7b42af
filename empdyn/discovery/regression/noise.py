"""Which parts a map's noise has: added at each step or to each measurement, constant or growing with the level."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, number
from empdyn.base.measurement import Measurement
from empdyn.base.model import Model
from empdyn.discovery.counts import COUNTS
from empdyn.discovery.patterns import is_rounding
from empdyn.discovery.regression.families import family_price
from empdyn.discovery.regression.filtering import (
    MEASURED,
    MEASURED_SHARE,
    PROCESS,
    PROCESS_SHARE,
    SHARES,
    Filter,
    Filtered,
    Noise,
)
from empdyn.discovery.regression.lattice import Lattice
from empdyn.discovery.starts import size_of
from empdyn.spec.analysis import Analysis

_PART_PRICE = 3.0
_PROCESS_SHARES = (0.2, 0.06, 0.02, 0.005, 0.001, 2e-4)
_PLAUSIBLE = 2.7


def may_be_measured(analysis: Analysis) -> bool:
    return analysis.measurement_noise is not False and analysis.errors not in COUNTS


def is_measured(fit: Filtered) -> bool:
    return any(part >= MEASURED for _, part in fit.noise.variances)


def correlation_of(residuals: Floats, analysis: Analysis) -> tuple[Floats | None, float]:
    """The correlation of [row, state] residuals, where the data support it, and what it takes off the deviance."""
    rows, states = residuals[np.isfinite(residuals).all(axis=1)], residuals.shape[1]
    noisy = np.array([not is_rounding(column) for column in rows.T])
    if analysis.correlated_noise is False or noisy.sum() < 2 or len(rows) < states + 3:
        return None, 0.0
    products = rows.T @ rows / len(rows) * np.outer(noisy, noisy) + np.diag(~noisy)
    sizes = np.sqrt(np.diag(products))
    full = np.clip(products / np.outer(sizes, sizes), -1 + 1e-9, 1 - 1e-9)
    supported = -len(rows) * np.log1p(-(full**2)) > math.log(len(rows)) + 2 * math.log(states)
    matrix = np.where(supported | (analysis.correlated_noise is True), full, 0)
    if np.count_nonzero(matrix) == states:
        return None, 0.0
    matrix = matrix if np.linalg.eigvalsh(matrix)[0] > 0 else full
    np.fill_diagonal(matrix, 1)
    return matrix, len(rows) * (states - np.trace(np.linalg.solve(matrix, full)) - np.linalg.slogdet(matrix)[1])


def pair_count(correlation: Floats | None) -> int:
    return 0 if correlation is None else int(np.count_nonzero(np.triu(correlation, 1)))


def _pairs(correlation: Floats | None, states: Sequence[str]) -> dict[tuple[str, str], float]:
    if correlation is None:
        return {}
    return {(states[i], states[j]): float(correlation[i, j]) for i, j in np.argwhere(np.triu(correlation, 1))}


def full_noises(
    errors: Mapping[str, Measurement], correlation: Floats | None, lattice: Lattice, analysis: Analysis
) -> Iterator[Noise]:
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
        families = {state: Measurement("log" if state in logs else "additive") for state in columns}
        yield Noise(families, variances, dict.fromkeys(_pairs(correlation, lattice.states), 0.0))


def _part_price(part: int, cells: int) -> float:
    # Process noise is cheap, because without it a slow wander of the state is bought with false terms.
    return math.log(cells) if part in SHARES else _PART_PRICE


def noise_price(fit: Filtered, cells: int) -> float:
    """What the noise adds to a score. A part that the law does not need costs only what its absence would lose."""
    if fit.deviance == math.inf:
        return math.inf
    _, variances, correlations = fit.strengths()
    parts = sum(min(strength, _part_price(part, cells)) for (_, part), strength in variances.items())
    parts += sum(min(strength, math.log(cells)) for strength in correlations.values())
    return parts + math.log(cells) + sum(family_price(errors, cells) for errors in fit.noise.errors.values())


def simplest_noise(fit: Filtered, lattice: Lattice, analysis: Analysis, depth: int | None = None) -> Filtered:
    """Drop, weakest first, the parts of the noise that are not worth their price."""
    _, strengths, pairs = fit.strengths()
    weak = [pair for pair, strength in pairs.items() if strength < math.log(len(lattice))]
    if weak and analysis.correlated_noise is not True:
        correlations = {pair: value for pair, value in fit.noise.correlations.items() if pair not in weak}
        fit = Filter(replace(fit, noise=fit.noise._replace(correlations=correlations)), lattice, depth).fitted(2e-2, 15)
    for key in sorted(strengths, key=lambda key: strengths[key] - _part_price(key[1], len(lattice))):
        (state, part), wholes = key, Filter(fit, lattice, depth).wholes()
        others = {other: value for other, value in fit.noise.variances.items() if other != key}
        kept = [other for other in others if other[0] == state]
        if not kept or (analysis.measurement_noise is True and part >= MEASURED > max(kept)[1]):
            continue
        share = fit.noise.variances[key] / wholes[key] / len(kept)
        others |= {other: others[other] + share * wholes[other] for other in kept}
        simpler = Filter(fit.with_variances(others), lattice, depth).fitted(2e-2, 15 if share else 0)
        if simpler.deviance < fit.deviance + _part_price(part, len(lattice)):
            fit = simpler
    return fit


def noisiest(fit: Filtered, lattice: Lattice) -> Filtered:
    """The fit with the most process noise that the data allow.

    A little of it is hard to see under measurement noise, and yet without it the constants look far too sure.
    """
    squares = dict(zip(lattice.states, Filter(fit, lattice).squares, strict=True))
    measured = {state: 0.0 for state, part in fit.noise.variances if part >= MEASURED}
    for (state, part), value in fit.noise.variances.items():
        if part >= MEASURED:
            measured[state] += value * (squares[state] if part in SHARES else 1)
    for share in _PROCESS_SHARES if measured else ():
        more = {
            (state, PROCESS): fit.noise.variances.get((state, PROCESS), 0) + share * value
            for state, value in measured.items()
        }
        trial = Filter(fit.with_variances({**fit.noise.variances, **more}), lattice).fitted(0.1, 6, held=more)
        if trial.deviance < fit.deviance + _PLAUSIBLE:
            return trial
    return fit


def split_noise(fit: Filtered) -> tuple[dict[str, Measurement], dict[str, Measurement]]:
    """The process noise and the measurement errors, each for the states that have it."""

    def errors(first: int, second: int) -> dict[str, Measurement]:
        found = {}
        for state in fit.laws:
            floor, share = (math.sqrt(fit.noise.variances.get((state, part), 0)) for part in (first, second))
            if (state, second) in fit.noise.variances:
                found[state] = Measurement("proportional", floor, share)
            elif (state, first) in fit.noise.variances:
                logarithmic = fit.noise.errors[state].family == "log"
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


def joined_noise(model: Model) -> Noise:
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
    return Noise(families, variances, _pairs(model.correlation, model.states))
