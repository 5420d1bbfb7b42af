"""Regressions for a rate whose tests can be believed.

A smoothed derivative has few independent errors, and they are smooth themselves, so a regression on it finds
curvature everywhere. The tests therefore use the raw increments, whose errors have a known form: differences of
measurement noise, plus a part that accumulates with time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky_banded, solve_banded
from scipy.special import fdtrc

from empdyn.base.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Floats
    deviance: float
    p_value: float
    """Of the hypothesis that the last coefficient is zero."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """A target with independent errors, and the way to turn a term's values at the rows into its regressor."""

    target: Floats
    regressor: Callable[[Floats], Floats]

    def fit(self, columns: Sequence[Floats]) -> Fit:
        """Least squares. The test allows for unequal variances (HC3) and for serial correlation that is left."""
        design = np.column_stack(columns)
        rows, scale = len(design), np.linalg.norm(design, axis=0) + 1e-300
        design = design / scale
        inverse = np.linalg.pinv(design.T @ design, 1e-13, hermitian=True)
        influence = design @ inverse
        coefficients = self.target @ influence
        residuals = self.target - design @ coefficients
        squares = residuals @ residuals + 1e-24 * (self.target @ self.target) + 1e-300
        leverage = np.minimum(np.sum(influence * design, axis=1), 0.99)
        spare = rows - len(columns)
        variance = max(np.sum((influence[:, -1] * residuals / (1 - leverage)) ** 2), squares / rows * inverse[-1, -1])
        serial = max(residuals[1:] @ residuals[:-1] / squares, 0)
        # On clean data the residuals are the smooth misfit of a polynomial, which must not hide the terms that fit.
        inflation = min((1 + serial) / (1 - serial), max(spare / 8, 1))
        # A term that the others already span cannot be tested.
        testable = spare > 0 and abs(design[:, -1] @ influence[:, -1] - 1) < 1e-3
        p_value = fdtrc(1, spare / inflation, coefficients[-1] ** 2 / (variance * inflation)) if testable else 1
        return Fit(coefficients / scale, float(rows * np.log(squares / rows)), float(p_value))


def from_rates(rates: Floats, rows: Ints, weights: Floats) -> Evidence:
    """For rates with errors of their own: forward differences, or a derivative that the data supply."""
    root = np.sqrt(weights[rows])
    return Evidence(root * rates[rows], lambda term: root * term[rows])


def from_increments(
    times: Floats, values: Floats, weights: Floats, starts: Ints, ends: Ints, flexible: Sequence[Floats]
) -> Evidence:
    """Regress the change from each start to its end on the integrals of the terms, by generalized least squares.

    The share of the errors that accumulates is the likeliest one under the `flexible` terms.
    """
    steps = times[ends] - times[starts]

    def integral(term: Floats) -> Floats:
        running = np.concatenate([[0], np.cumsum(np.diff(times) * (term[1:] + term[:-1]) / 2)])
        return running[ends] - running[starts]

    def root_for(share: float) -> Floats:
        diagonal = 1 / weights[starts] + 1 / weights[ends] + share * steps / np.median(steps) / weights.mean()
        shared = np.append(np.where(ends[:-1] == starts[1:], -1 / weights[ends[:-1]], 0), 0)
        return cholesky_banded(np.array([diagonal, shared]), lower=True)

    changes = values[ends] - values[starts]
    table = np.column_stack([*map(integral, flexible), changes])

    def deviance(share: float) -> float:
        root = root_for(share)
        triangle = np.abs(np.diag(np.linalg.qr(solve_banded((1, 0), root, table), mode="r"))) + 1e-300
        return float(
            np.log(root[0]).sum() + np.log(triangle[:-1]).sum() + (len(table) - len(flexible)) * np.log(triangle[-1])
        )

    root = root_for(min(np.geomspace(10 / len(changes) ** 2, 1e3, 16), key=deviance))
    return Evidence(solve_banded((1, 0), root, changes), lambda term: solve_banded((1, 0), root, integral(term)))
