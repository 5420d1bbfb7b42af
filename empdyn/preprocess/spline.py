"""Smoothing splines, with the penalty chosen by restricted maximum likelihood. They take any times."""

from dataclasses import replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.errors import DataError, SettingError
from empdyn.preprocess.record import Estimate, Record, lowest
from empdyn.preprocess.smoother import filtered, smoothed

_LONG = 50_000
_VERY_LONG = 1_000_000


def _deviance(record: Record, variances: Floats, order: int) -> float:
    squares, logarithm = filtered(record.times, record.values, record.weights, variances, order).sums
    return float((len(record) - order) * np.log(squares + 1e-26 * len(record)) + logarithm)


def _likeliest_penalty(record: Record, order: int) -> float:
    """λ is searched for as a bandwidth to the power 2·order, which puts every order on one scale."""
    steps = np.diff(record.times)

    def deviance(width: float) -> float:
        return _deviance(record, np.full(len(steps), np.exp(-2 * order * width)), order)

    finest = np.log(np.quantile(steps, 0.1) / np.pi) - 3.5 / order
    return float(np.exp(2 * order * lowest(deviance, finest, np.log(2 * steps.sum()), 0.8)))


def _solved(record: Record, variances: Floats, settings: dict[str, float]) -> tuple[Estimate, Floats]:
    """The spline, and for each step its squared shock (in units of the noise) and the freedom that it takes."""
    order = int(settings["order"])
    forwards = filtered(record.times, record.values, record.weights, variances, order, keep=True)
    states, shocks = smoothed(record.times, variances, forwards)
    shocks[:, 0] /= forwards.sums[0] / (len(record) - order) + 1e-26
    freedom = order + float(shocks[:, 1].sum())
    return Estimate("spline", states[:, 0].copy(), states[:, 1].copy(), freedom, settings), shocks


def _plain(record: Record, order: int, penalty: float) -> Estimate:
    return _solved(record, np.full(len(record) - 1, 1 / penalty), {"order": order, "penalty": penalty})[0]


def _local_mean(values: Floats, width: int) -> Floats:
    """Two running means in turn. Sums are direct, since the values span many orders of magnitude."""
    box = np.full(2 * min(width, (len(values) - 1) // 2) + 1, 1.0)
    return np.convolve(np.convolve(values, box, "same"), box, "same") / len(box) ** 2


def adapted(record: Record, plain: Estimate, reach: float) -> tuple[Estimate, float]:
    """Let the penalty follow the local roughness, over `reach` bandwidths. Also gives the fall in deviance.

    Each round is MacKay's update of the shocks' variances, pooled over neighbouring steps.
    """
    order, settings = int(plain.settings["order"]), dict(plain.settings)
    variances = np.full(len(record) - 1, 1 / settings["penalty"])
    before = _deviance(record, variances, order)
    width, floor = max(round(1.2 * reach * len(record) / plain.freedom), 1), 1e-3 / len(record)
    estimate, shocks = _solved(record, variances, settings)
    for _ in range(4):
        squares, freedom = (_local_mean(np.maximum(column, 0), width) + floor for column in shocks.T)
        variances = variances * np.clip(squares / freedom, 1e-3, 1e3)
        estimate, shocks = _solved(record, variances, settings)
    settings["penalty_range"] = float(variances.max() / variances.min())
    return estimate, before - _deviance(record, variances, order)


def by_order(record: Record, order: int | None = None) -> dict[int, Estimate]:
    """The likeliest spline of each order that the rows can bear."""
    orders = [order] if order else range(2, min(max(len(record) // 3, 2), 6) + 1)
    return {each: _plain(record, each, _likeliest_penalty(record, each)) for each in orders}


def is_rough(record: Record) -> bool:
    """Whether the path is more like a random walk, or a scatter, than like a smooth curve seen through noise."""
    sample, deviances = record.sample, []
    for order in (1, 2, 3):
        variances = np.full(len(sample) - 1, 1 / _likeliest_penalty(sample, order))
        # Orders are comparable only on the rows after the first three, which fix the starting state of any.
        whole, first = (
            filtered(part.times, part.values, part.weights, variances, order) for part in (sample, sample[:3])
        )
        squares, logarithm = whole.sums - first.sums
        deviances.append((len(sample) - 3) * np.log(max(squares, 0) + 1e-26) + logarithm)
    if sample.noise**2 > 0.6 * sample.values.var():
        return True
    return bool(deviances[0] < min(deviances[1:]) - 4) and not _spreads_smoothly(sample.values)


def _spreads_smoothly(values: Floats) -> bool:
    """Whether mean squared changes grow faster than the lag, which a diffusion's never do. Noise cancels from this."""

    def spread(lag: int) -> float:
        return float(np.mean((values[lag:] - values[:-lag]) ** 2))

    for lag in (2**k for k in range(int(np.log2(len(values) / 6)))):
        if (rise := spread(2 * lag) - spread(lag)) > 0.5 * spread(1):
            return spread(3 * lag) - spread(2 * lag) > 1.2 * rise
    return False


def spline(
    record: Record, penalty: float | None = None, order: int | None = None, tuned: dict[int, Estimate] | None = None
) -> Estimate:
    """Penalize the square of a derivative: the second gives the cubic spline. `tuned` is `by_order` of the sample."""
    if order == 1:
        raise SettingError("`order` cannot be 1 for a spline, which would then have no derivative. Give 2 to 8.")
    if len(record) <= (order or 2):
        raise DataError(f"A spline of order {order or 2} needs more than {len(record)} values.")
    if penalty is not None:
        return _plain(record, order or 2, penalty)
    sample = record.sample
    # The smoother's memory grows with the square of the order.
    fits = [
        fit for each, fit in (tuned or by_order(sample, order)).items() if order or len(record) < _VERY_LONG or each < 4
    ]
    # A higher order is less steady at the ends, so it must fit a little better.
    best = min(fits, key=lambda fit: fit.cost(sample) + fit.settings["order"])
    if sample is not record:
        best = _plain(record, int(best.settings["order"]), best.settings["penalty"])
    if 40 <= len(record) <= _LONG:
        local, gain = adapted(record, best, 2.0)
        # The local penalties are themselves fitted: about one for every five degrees of freedom.
        local = replace(local, freedom=local.freedom + best.freedom / 20)
        if gain > 4 + best.freedom / 4 and local.cost(record) < best.cost(record):
            return local
    return best
