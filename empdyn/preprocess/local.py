"""Derivatives of local polynomials: finite differences, and Savitzky–Golay filters."""

import numpy as np

from empdyn.base.arrays import Floats, Ints
from empdyn.errors import DataError, SettingError
from empdyn.preprocess.record import Estimate, Record
from empdyn.preprocess.spline import spline


def on_even_grid(record: Record, method: str) -> tuple[Floats, Ints, float]:
    """The values on an even grid, the place of each row on it, and its step. A spline fills in missing rows."""
    places = np.concatenate([[0], np.cumsum(np.rint(np.diff(record.times)).clip(max=3 * len(record)))]).astype(np.int64)
    step = (record.times[-1] - record.times[0]) / max(places[-1], 1)
    grid = record.times[0] + step * places
    if (np.diff(places) == 0).any() or np.abs(record.times - grid).max() > 0.05 or places[-1] > 2 * len(record):
        raise DataError(f"The method {method} needs evenly spaced times, and these are uneven. Use spline or tvr.")
    values = record.values
    if places[-1] >= len(record):
        from scipy.interpolate import CubicHermiteSpline

        fit = spline(record)
        values = CubicHermiteSpline(places, fit.smoothed, fit.slope * step)(np.arange(places[-1] + 1))
        values[places] = record.values
    return values, places, step


def slopes_through(times: Floats, values: Floats, degree: int) -> Floats:
    """At each row, the slope of the polynomial through the nearest `degree` + 1 rows, in Lagrange's form."""
    rows = np.arange(len(times))
    first = np.clip(rows - degree // 2, 0, len(times) - degree - 1)
    slopes = np.zeros(len(times))
    for j in range(degree + 1):
        other = first + j
        apart = np.where(other == rows, 1.0, times[other] - times)
        term = (values[other] - values) / apart
        for third in (first + k for k in range(degree + 1) if k != j):
            term *= np.where(third == rows, 1.0, (times - times[third]) / (times[other] - times[third]))
        slopes += term
    return slopes


def finite_difference(record: Record, order: int | None = None) -> Estimate:
    """No smoothing, so only for clean data. Order 1 is the forward difference, and even orders are centred."""
    order = order or min(2, len(record) - 1)
    if len(record) <= order:
        raise DataError(f"Finite differences of order {order} need more than {len(record)} values.")
    slope = slopes_through(record.times, record.values, order)
    return Estimate("finite_difference", record.values, slope, len(record), {"order": order})


def _filtered(values: Floats, window: int, degree: int) -> tuple[Floats, Floats, float]:
    """The smoothed values, their slope by row, and the freedom taken. The end windows serve the end rows.

    SciPy's filter works in plain powers, which lose their digits in wide windows, and does not give the freedom.
    """
    half = window // 2
    places = np.linspace(-1, 1, window)
    basis = np.polynomial.legendre.legvander(places, degree)
    slopes = np.polynomial.legendre.legval(places, np.polynomial.legendre.legder(np.eye(degree + 1))).T / half
    fit = np.linalg.pinv(basis)
    start, end = fit @ values[:window], fit @ values[-window:]
    smoothed, slope = (
        np.concatenate([each[:half] @ start, np.correlate(values, each[half] @ fit), each[half + 1 :] @ end])
        for each in (basis, slopes)
    )
    return smoothed, slope, degree + 1 + (len(values) - window) * float(basis[half] @ fit[:, half])


def savitzky_golay(record: Record, window: int | None = None, order: int | None = None) -> Estimate:
    """Least-squares polynomials in a moving window. It needs even times, and rounds off kinks."""
    values, places, step = on_even_grid(record, "savitzky_golay")
    if window is not None and (window % 2 == 0 or window > len(values) or window <= (order or 2)):
        raise SettingError(
            f"`window` cannot be {window}: it must be odd, above the degree, {order or 2}, "
            f"and at most the number of rows, {len(values)}."
        )
    if window is None:
        sample = record.sample
        longest = min(len(sample), len(values))
        windows = np.unique(np.geomspace(2, max((longest - 1) // 2, 2), 20).astype(int)) * 2 + 1
        costs = {}
        for degree in [order] if order else (2, 4, 6):
            for size in windows[(windows > degree + 1) & (windows <= longest)]:
                costs[int(size), degree] = Estimate("", *_filtered(sample.values, size, degree), {}).cost(sample)
        if not costs:
            raise DataError(f"The method savitzky_golay needs more than {len(record)} values. Use spline.")
        size, order = min(costs, key=costs.__getitem__)
        window = min((size * sample.block - 1) // 2, (len(values) - 1) // 2) * 2 + 1
    order = order or min(3, window - 1)
    smoothed, slope, freedom = _filtered(values, window, order)
    freedom *= len(record) / len(values)
    return Estimate(
        "savitzky_golay", smoothed[places], slope[places] / step, freedom, {"window": window, "order": order}
    )
