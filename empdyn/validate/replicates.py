"""Data sets like the user's, made from a model: the same times, gaps, inputs and weights, with new noise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from empdyn.base.arrays import Floats, matrix_root
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.errors import FitError
from empdyn.validate.record import Record, measured

Noise = Callable[[np.random.Generator], Floats]
"""Gives standardized noise as [row, state]."""
_MOST_LAGS = 4
_MOST_PERSISTENCE = 0.995


@dataclass(frozen=True, eq=False)
class Source:
    """A model that makes data. `noise` drives the process where it has any, and otherwise the measurements."""

    record: Record
    noise: Noise

    def series(self, seed: list[int]) -> Series:
        model, series, rng = self.record.model, self.record.series, np.random.default_rng(seed)
        normals = self.noise(rng)
        driven = [state in model.noise_laws or state in model.scatter for state in model.states]
        factors, is_measured = self.record.noise_factors[:, None], np.isin(model.states, list(model.measurements))
        levels = self._levels(normals * np.where(is_measured, 1.0, factors), seed) if any(driven) else self.clean
        values = measured(model, levels, np.where(driven, rng.standard_normal(normals.shape), normals) * factors)
        return replace(series, values=np.where(np.isfinite(series.values), values, np.nan), rates={}, findings=())

    @cached_property
    def clean(self) -> Floats:
        """[row, variable]: the path with no noise."""
        return self._levels(None, [0])

    def _levels(self, normals: Floats | None, seed: list[int]) -> Floats:
        record, levels = self.record, self.record.states.copy()
        shocks = None if normals is None else np.pad(normals, ((0, 0), (levels.shape[1] - normals.shape[1], 0)))
        for run in range(len(record.series.runs)):
            rows = slice(record.first_row(run), record.series.rows(run).stop)
            times, own = record.series.times[rows], None if shocks is None else shocks[rows]
            paths = record.follow(
                run, rows.start, times, noise=own is not None, shocks=own, seed=[*seed, run], threads=1, tolerance=1e-11
            )
            if paths.status.any():
                raise FitError(f"The simulation ended early. {record.outcome(paths, times)[2]}")
            levels[rows] = paths.values[0]
        return levels


def residuals_of(result: Result) -> Floats:
    """The residuals that stand for the noise. A fit to an ODE's derivative has them about its smoother."""
    if result.estimator == "derivative" and result.model.kind == "ode":
        return result.series.values - result.fitted[:, : len(result.series.states)]
    return result.residuals


def white_noise(shape: tuple[int, ...]) -> Noise:
    return lambda rng: rng.standard_normal(shape)


def block_noise(result: Result, length: int) -> Noise:
    """The residuals resampled in circular blocks of rows, which keeps their dependence and their distribution."""
    residuals = _standardized(residuals_of(result))
    pool = residuals[np.isfinite(residuals).any(axis=1)]
    if result.model.correlation is not None:
        # The simulation puts the model's correlation back.
        pool = np.nan_to_num(pool)
        pool = pool @ np.linalg.pinv(matrix_root(np.atleast_2d(np.cov(pool.T))), rcond=1e-5)

    def draw(rng: np.random.Generator) -> Floats:
        starts = rng.integers(len(pool), size=-(-len(residuals) // length))
        drawn = pool[(starts[:, None] + np.arange(length)).ravel()[: len(residuals)] % len(pool)]
        for column, own in zip(drawn.T, pool.T, strict=True):
            if (missing := np.isnan(column)).any():
                column[missing] = rng.choice(own[np.isfinite(own)] if np.isfinite(own).any() else [0.0], missing.sum())
        return drawn

    return draw


def memory_of(result: Result) -> list[Floats]:
    """The partial autocorrelations of each state's residuals.

    Chance correlation in a process's noise would change its law, so there it needs stronger evidence.
    """
    penalty = 2.0 if result.model.kind == "ode" else np.log(len(result.series)) + 2
    return autoregressions(residuals_of(result), result.series, penalty)


def autoregressions(residuals: Floats, series: Series, penalty: float, most: int = _MOST_LAGS) -> list[Floats]:
    """For each state, the partial autocorrelations of the autoregression that best describes its residuals.

    An order is charged `penalty` on the scale of a deviance. Missing cells are skipped.
    """
    found = []
    for column in _standardized(residuals).T:
        seen = np.isfinite(column)
        forward, backward, runs = column[seen], column[seen], series.run_of_row[seen]
        partials, scores = [], [0.0]
        # Burg's recursion, whose estimates are always stationary. That of statsmodels would join the runs.
        for _ in range(min(most, seen.sum() // 8)):
            joined = runs[1:] == runs[:-1]
            forward, backward, runs = forward[1:][joined], backward[:-1][joined], runs[1:][joined]
            partial = 2 * (forward @ backward) / (forward @ forward + backward @ backward + 1e-300)
            partial = float(np.clip(partial, -_MOST_PERSISTENCE, _MOST_PERSISTENCE))
            forward, backward = forward - partial * backward, backward - partial * forward
            partials.append(partial)
            scores.append(scores[-1] + seen.sum() * np.log(1 - partial**2) + penalty)
        found.append(np.array(partials[: np.argmin(scores)]))
    return found


def correlated_noise(series: Series, partials: list[Floats]) -> Noise:
    """Gaussian noise of unit variance with those partial autocorrelations between each state's observed cells."""

    def draw(rng: np.random.Generator) -> Floats:
        normals = rng.standard_normal(series.values.shape)
        for column, own in enumerate(partials):
            for rows in series.slices() if own.size else ():
                cells = rows.start + np.flatnonzero(np.isfinite(series.values[rows, column]))
                normals[cells, column] = _coloured(normals[cells, column], own)
        return normals

    return draw


def _coloured(white: Floats, partials: Floats) -> Floats:
    """The Durbin–Levinson recursion, which is stationary from its first value."""
    values, weights, deviation = white.copy(), np.zeros(0), 1.0
    for row in range(1, len(values)):
        if row <= len(partials):
            weights = np.append(partials[row - 1], weights - partials[row - 1] * weights[::-1])
            deviation *= np.sqrt(1 - partials[row - 1] ** 2)
        values[row] = weights @ values[row - len(weights) : row] + deviation * white[row]
    return values


def _standardized(residuals: Floats) -> Floats:
    counts = np.maximum(np.isfinite(residuals).sum(axis=0), 1)
    centred = residuals - np.nansum(residuals, axis=0) / counts
    return centred / np.sqrt(np.nansum(centred**2, axis=0) / counts + 1e-300)
