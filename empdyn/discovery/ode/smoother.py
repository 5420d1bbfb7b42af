"""A first guess of the states, their rates and the noise, with no law: a quintic smoothing spline by Kalman filter."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from empdyn.base.arrays import Floats, floats, kernel
from empdyn.base.series import Series

_DIFFUSE = 1e8
_ROUGHNESS = np.geomspace(1e-14, 1e4, 19)
_BLIND = 0.75
_TUNING_ROWS = 20_000
_SHOCK = np.array([[1 / 20, 1 / 8, 1 / 6], [1 / 8, 1 / 3, 1 / 2], [1 / 6, 1 / 2, 1]])


@dataclass(frozen=True)
class Guide:
    """Smoothed states, each array as [row, state]."""

    levels: Floats
    rates: Floats
    accelerations: Floats
    deviations: Floats
    """Of the measurements."""
    span: float
    """About how many rows it takes for the fastest state to bend."""
    coarse: bool = False
    """Whether the states change so much between rows that the guide is good only at the rows."""


@kernel
def _spline(steps: Floats, values: Floats, variances: Floats, roughness: float, smooth: bool) -> tuple[Floats, Floats]:
    """Filter a twice-integrated random walk. `steps[row]` is the time since the row before, and negative at a join.

    Returns the level and two derivatives if `smooth`, and the innovations' count, squares and log-variances.
    """
    rows = values.shape[0]
    kept = rows if smooth else 1
    means, spreads, surprises = np.zeros((kept, 3)), np.zeros((kept, 3, 3)), np.zeros((kept, 2))
    mean, spread, gain, sums, seen = np.zeros(3), np.zeros((3, 3)), np.zeros(3), np.zeros(3), 0
    for row in range(rows):
        h = steps[row]
        if h < 0:
            first, seen = row, 0
            while first + 1 < rows and math.isnan(values[first]) and steps[first + 1] >= 0:
                first += 1
            mean.fill(0.0)
            spread.fill(0.0)
            mean[0] = 0.0 if math.isnan(values[first]) else values[first]
            for a in range(3):
                spread[a, a] = _DIFFUSE * (variances[first] + roughness)
        else:
            mean[0], mean[1] = mean[0] + h * (mean[1] + h / 2 * mean[2]), mean[1] + h * mean[2]
            for a in range(3):
                spread[0, a] += h * (spread[1, a] + h / 2 * spread[2, a])
                spread[1, a] += h * spread[2, a]
            gain[0], gain[1], gain[2] = h * h, h, 1.0
            for a in range(3):
                spread[a, 0] += h * (spread[a, 1] + h / 2 * spread[a, 2])
                spread[a, 1] += h * spread[a, 2]
                for b in range(3):
                    spread[a, b] += roughness * h * _SHOCK[a, b] * gain[a] * gain[b]
        if smooth:
            for a in range(3):
                means[row, a] = mean[a]
                for b in range(3):
                    spreads[row, a, b] = spread[a, b]
        if math.isnan(values[row]):
            continue
        variance, surprise, seen = spread[0, 0] + variances[row], values[row] - mean[0], seen + 1
        if smooth:
            surprises[row, 0], surprises[row, 1] = surprise / variance, 1 / variance
        if seen > 3:
            sums[0], sums[1], sums[2] = sums[0] + 1, sums[1] + surprise**2 / variance, sums[2] + math.log(variance)
        for a in range(3):
            gain[a] = spread[a, 0]
        for a in range(3):
            mean[a] += gain[a] * surprise / variance
            for b in range(a + 1):
                spread[b, a] = spread[a, b] = spread[a, b] - gain[a] * gain[b] / variance
    gain.fill(0.0)
    for row in range(rows - 1 if smooth else -1, -1, -1):
        pull = spreads[row, 0, 0] * gain[0] + spreads[row, 1, 0] * gain[1] + spreads[row, 2, 0] * gain[2]
        gain[0] += surprises[row, 0] - surprises[row, 1] * pull
        for a in range(3):
            for b in range(3):
                means[row, a] += spreads[row, a, b] * gain[b]
        h = steps[row]
        gain[1], gain[2] = gain[1] + h * gain[0], gain[2] + h * (gain[1] + h / 2 * gain[0])
        if h < 0:
            gain.fill(0.0)
    return means, sums


def _tuned(steps: Floats, values: Floats, variances: Floats) -> tuple[float, Floats, float, float]:
    """The deviance, the smoothed curve, the scale of the noise and the roughness, at the likeliest roughness."""
    values, variances, head = floats(values), floats(variances), slice(_TUNING_ROWS)

    def deviance(roughness: float) -> tuple[float, float, float]:
        count, squares, logarithms = _spline(steps[head], values[head], variances[head], roughness, False)[1]
        variance = squares / max(count, 1) + 1e-30
        score = count * math.log(variance) + logarithms if variance > 0 else math.nan
        return (score if math.isfinite(score) else math.inf), math.sqrt(abs(variance)), roughness

    coarse = min(map(deviance, _ROUGHNESS))[2]
    score, scale, roughness = min(deviance(coarse * factor) for factor in (0.25, 0.5, 1, 2, 4))
    return score, _spline(steps, values, variances, roughness, True)[0], scale, roughness


def _column(steps: Floats, values: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """The curve, the deviations and the roughness, for the likeliest of constant, growing and logarithmic noise."""
    size = float(np.sqrt(np.nanmean(values**2))) or 1.0
    scaled, spread = values / size, 1 / weights
    score, curve, scale, roughness = _tuned(steps, scaled, spread)
    deviations = scale * np.sqrt(spread)
    growing = spread * (curve[:, 0] ** 2 + max(0.1, 2 * scale) ** 2)
    other = _tuned(steps, scaled, growing)
    if other[0] < score - 4:
        score, curve, scale, roughness = other
        deviations = scale * np.sqrt(growing)
    if np.nanmin(scaled) > 0:
        logarithms = np.log(scaled)
        other = _tuned(steps, logarithms, spread)
        if other[0] + 2 * np.nansum(logarithms[3:_TUNING_ROWS]) < score - 4:
            logarithm, slope, bend = other[1].T
            level, roughness = np.exp(np.minimum(logarithm, np.nanmax(logarithms) + 1)), other[3]
            curve = np.column_stack([level, level * slope, level * (bend + slope**2)])
            deviations = other[2] * np.sqrt(spread) * np.hypot(level, 0.03)
    return curve * size, np.maximum(deviations, 1e-9) * size, roughness


def _interpolated(steps: Floats, values: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    curve = _spline(steps, floats(values), floats(1 / weights), _ROUGHNESS[-1], True)[0]
    return curve, (0.05 * np.nanstd(values) or 1.0) / np.sqrt(weights), _ROUGHNESS[-1]


def guides(series: Series) -> list[Guide]:
    """The smoother's guide and, if it saw little but noise, one through the points: they may only be far apart."""
    guide = _smooth(series, _column)
    seen = np.isfinite(series.values).any(axis=0)
    noise = np.sqrt(np.mean(guide.deviations[:, seen] ** 2, axis=0))
    blind = np.mean(noise > _BLIND * np.nanstd(series.values[:, seen], axis=0)) > 0.5
    return (
        [guide, replace(_smooth(series, _interpolated), coarse=True)] if blind and len(series.states) > 1 else [guide]
    )


def _smooth(series: Series, method: Callable[[Floats, Floats, Floats], tuple[Floats, Floats, float]]) -> Guide:
    """Each state within its runs. An unobserved state is NaN throughout."""
    steps = np.diff(series.times, prepend=0.0)
    unit = float(np.delete(steps, series.edges[:-1]).mean()) if len(series) > len(series.runs) else 1.0
    steps /= unit
    steps[series.edges[:-1]] = -1
    weights = np.maximum(series.weights / series.weights.mean(), 1e-12)
    curves, deviations = np.full((3, *series.values.shape), np.nan), np.full(series.values.shape, np.nan)
    roughest = _ROUGHNESS[0]
    for column, values in enumerate(series.values.T):
        if np.isfinite(values).any():
            curve, deviations[:, column], roughness = method(steps, values, weights)
            curves[:, :, column], roughest = curve.T, max(roughest, roughness)
    return Guide(curves[0], curves[1] / unit, curves[2] / unit**2, deviations, 2 * roughest ** (-1 / 6))
