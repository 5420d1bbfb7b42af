"""The measurement errors that a fitted trajectory shows, and the choice among their families."""

import math
from dataclasses import replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.measurement import Measurement
from empdyn.discovery import outliers
from empdyn.discovery.counts import count_likelihood
from empdyn.discovery.ode.record import RESOLUTION, Fit, Record
from empdyn.spec.analysis import Analysis
from empdyn.spec.law import ErrorFamily

_KNEES = np.geomspace(1e-3, 30, 10)
_KNEE_PRICE = 3.0


def _measurement(family: ErrorFamily, seen: Floats, level: Floats, weights: Floats, trials: int) -> Measurement:
    least = 1e-3 * RESOLUTION * float(np.abs(seen).max()) + 1e-150
    squares = weights * (seen - level) ** 2
    if family == "additive":
        return Measurement(family, floor=max(math.sqrt(squares.mean()), least))
    if family == "log":
        logarithms = np.log(seen / np.maximum(level, 1e-3 * seen))
        return Measurement(family, share=max(math.sqrt(np.mean(weights * logarithms**2)), 1e-3 * RESOLUTION))
    if family == "proportional":
        size = math.sqrt(np.mean(seen**2)) + least
        # Where a state crosses zero, its level is too uncertain for the smallest errors to be trusted.
        knees = np.maximum(_KNEES, 0.6 * math.sqrt(squares.mean()) / size if np.ptp(np.sign(level)) else 0)
        shapes = (level**2 + (knee * size) ** 2 for knee in knees)
        variances = [((squares / shape).mean() + (least / size) ** 2, np.log(shape).mean()) for shape in shapes]
        best = int(np.argmin([math.log(variance) + logarithm for variance, logarithm in variances]))
        share = math.sqrt(variances[best][0])
        return Measurement(family, floor=share * knees[best] * size, share=share)
    if family == "binomial":
        return Measurement(family, trials=trials, whole=1.0 if seen.max() <= 1 else trials)
    shares = np.append(0, np.geomspace(0.01, 4, 120)) if family == "negative_binomial" else [0]
    candidates = [Measurement(family, share=float(share)) for share in shares]
    return max(candidates, key=lambda errors: weights @ count_likelihood(errors, seen, level))


def reweighted(record: Record, levels: Floats, family: ErrorFamily, trials: int | None = None) -> Record:
    """The record with errors of one family, estimated about a trajectory."""
    measurements = {}
    for column, state in enumerate(record.series.states):
        if (seen := np.isfinite(record.counted[:, column])).any():
            parts = record.counted[seen, column], levels[seen, column], record.relative_weights[seen]
            measurements[state] = _measurement(family, *parts, trials or 0)
    return replace(record, measurements=measurements, levels=levels)


def settled(
    record: Record, fit: Fit, family: ErrorFamily, trials: int | None, rounds: int, thorough: bool = False
) -> tuple[Record, Fit]:
    """Estimate the errors and refit in turn, until the deviance stands still."""
    for _ in range(rounds):
        weighted = reweighted(record, fit.shot.levels, family, trials)
        ladder = np.array([min(50.0, fit.rung), fit.rung])
        refit = weighted.fit(fit.program, fit.constants, ladder, near=fit.shot.levels, thorough=thorough)
        if refit.deviance == math.inf:
            return weighted, fit._replace(deviances=refit.deviances)
        still = (
            bool(record.measurements)
            and record.family == family
            and abs(refit.deviance - fit.deviance) < (1e-3 if thorough else 0.3)
        )
        record, fit = weighted, refit
        if still:
            break
    return record, fit


def likeliest(record: Record, fit: Fit, analysis: Analysis) -> tuple[Record, Fit]:
    """The record and the fit under the errors that the settings name, or else under those with most evidence."""
    found = (settled(record, fit, family, analysis.trials, 3) for family in families(record, analysis))
    return min(found, key=lambda pair: pair[1].deviance + price(pair[0]))


def families(record: Record, analysis: Analysis) -> list[ErrorFamily]:
    if analysis.errors != "auto":
        return [analysis.errors]
    return ["additive", "proportional", "log"] if np.nanmin(record.series.values) > 0 else ["additive", "proportional"]


def price(record: Record) -> float:
    """The charge for the errors' second constant, where they have one."""
    return _KNEE_PRICE * len(record.measurements) if record.family == "proportional" else 0.0


def rescreened(record: Record, values: Floats, levels: Floats, analysis: Analysis) -> Record:
    """The record with all `values` but those that a fitted trajectory shows to be gross errors."""
    if not outliers.screens(analysis):
        return record
    whole = record.with_values(values)
    course = record.course
    least = 30 * np.sqrt(course.floors / np.maximum(course.counts, 1))
    kept = np.where(outliers.gross(whole.residuals(levels), least), np.nan, values)
    return record if np.array_equal(kept, record.series.values, equal_nan=True) else record.with_values(kept)
