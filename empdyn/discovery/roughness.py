"""Whether a series is a smooth curve seen through noise, as an ODE's is, or rough at the scale of its rows.

The series is cut into short windows. In each, a mixture of smooth Gaussian processes plus white noise is set against
the same with Brownian motion added, and against an autoregression. No law is assumed, and every window has its own
level and scale, so that neither a transient nor noise that grows with the state is taken for roughness.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from empdyn.base.arrays import Floats, Ints
from empdyn.base.series import Series

_WINDOW, _SHORTEST_WINDOW = 24, 16
_MOST_WINDOWS, _MOST_UNEVEN_WINDOWS = 120, 30
_LENGTHS = (3.0, 5.0, 9.0, 18.0, 45.0)
_PERIODS = (5.0, 7.0, 10.0, 15.0)
_AMPLITUDES = np.append(0.0, np.geomspace(0.1, 1e8, 19))
_BROWNIAN_SHARES = (0.0, 0.2, 0.6, 1.0)
_MOST_FROM_A_WINDOW = 8.0
_BLUR = 0.01
"""Noise added to every window, as a share of its changes. It hides a solver's errors and clean spectra's tails."""
_GRAIN = 10.7
"""The median size of the sixth differences of a random walk with unit steps."""


def _contrasts(size: int) -> Floats:
    """An orthonormal basis of what a window holds apart from its level."""
    return np.sqrt(2 / size) * np.cos(np.pi * np.outer(np.arange(1, size), np.arange(size) + 0.5) / size)


@lru_cache(maxsize=64)
def _descriptions(times: tuple[float, ...], order: int) -> tuple[Floats, Floats, Floats]:
    """For each Brownian share and smooth kernel: a map to independent coordinates, their precisions at each
    amplitude, and the logarithm of the covariance's determinant."""
    t = np.array(times) + 1
    gaps, earlier, basis = np.abs(t[:, None] - t), np.minimum(t[:, None], t), _contrasts(len(t))
    # The Cauchy kernel's spectrum falls exponentially, as that of any analytic curve does.
    kernels = [1 / (1 + (gaps / length) ** 2) for length in _LENGTHS]
    kernels += [np.cos(2 * np.pi * gaps / period) / (1 + (gaps / period / 2) ** 2) for period in _PERIODS]
    brownian = earlier if order == 1 else earlier**3 / 3 + gaps * earlier**2 / 2
    noises = np.array([(1 - share + 1e-6) * np.eye(len(t)) + share * brownian for share in _BROWNIAN_SHARES])
    roots = np.linalg.cholesky(basis @ noises @ basis.T)
    whitening = np.linalg.solve(roots, basis[None])[:, None]
    strengths, directions = np.linalg.eigh(whitening @ np.array(kernels) @ whitening.swapaxes(2, 3))
    variances = 1 + np.maximum(strengths, 0)[..., None] * _AMPLITUDES
    volumes = np.log(variances).sum(axis=2) + 2 * np.log(np.diagonal(roots, 0, 1, 2)).sum(axis=1)[:, None, None]
    return directions.swapaxes(2, 3) @ whitening, 1 / variances, volumes


def _deviances(times: Floats, values: Floats, order: int) -> Floats:
    """[share, description] for one window, each at its best scale."""
    maps, precisions, volumes = _descriptions(tuple(times), order)
    squares = ((maps @ values) ** 2)[:, :, None] @ precisions
    return ((len(values) - 1) * np.log(squares[:, :, 0]) + volumes).reshape(len(maps), -1)


def _mixed(deviances: Floats) -> Floats:
    """Each window's deviance under a mixture of the descriptions, whose weights are learnt from the other windows."""
    least = deviances.min(axis=1, keepdims=True)
    likelihoods = np.exp((least - deviances) / 2)
    weights = np.full(deviances.shape, 1 / deviances.shape[1])
    for _ in range(3):
        shares = likelihoods * weights / (likelihoods * weights).sum(axis=1, keepdims=True)
        weights = (shares.sum(axis=0) - shares + 1 / deviances.shape[1]) / len(deviances)
    return least[:, 0] - 2 * np.log((likelihoods * weights).sum(axis=1))


def _autoregressive(windows: Floats) -> Floats:
    """Each window's deviance under the one stationary autoregression of second order that suits them all."""
    size = windows.shape[1]
    scaled = (windows - windows.mean()) / np.diff(windows).std(axis=1, keepdims=True)
    past = np.column_stack([scaled[:, 1:-1].ravel(), scaled[:, :-2].ravel()])
    near, far = np.linalg.lstsq(past, scaled[:, 2:].ravel())[0]
    far = np.clip(far, -0.98, 0.98)
    correlations = [1.0, np.clip(near / (1 - far), -0.999, 0.999)]
    for _ in range(size - 2):
        correlations.append(correlations[1] * (1 - far) * correlations[-1] + far * correlations[-2])
    basis, lags = _contrasts(size), np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    root = np.linalg.cholesky(basis @ np.array(correlations)[lags] @ basis.T)
    squares = (np.linalg.solve(root, basis @ windows.T) ** 2).sum(axis=0)
    return (size - 1) * np.log(squares) + 2 * np.log(np.diag(root)).sum()


def _windows(rows: Ints, edges: Ints, stride: int) -> Iterator[Ints]:
    """The rows of each window. None spans two runs."""
    runs = [run[::stride] for run in np.split(rows, np.searchsorted(rows, edges[1:-1]))]
    size = min(_WINDOW, max(map(len, runs)))
    for run in runs if size >= _SHORTEST_WINDOW else ():
        count = len(run) // size
        firsts = np.linspace(0, len(run) - size, min(count, _MOST_WINDOWS)).astype(int)
        yield from (run[first : first + size] for first in firsts)


def _stride(values: Floats) -> int:
    """The least number of rows over which the state's own change shows through the noise."""
    stride = 1
    while len(values) > 40 * _WINDOW * stride:
        near, far = (np.mean(np.abs(values[lag:] - values[:-lag])) for lag in (stride, 2 * stride))
        if far > 1.08 * near:
            return stride
        stride *= 2
    return 1


def roughness(series: Series, column: Floats, order: int = 1) -> float:
    """The evidence that a column is rough: the fall in deviance from the smooth description to the best rough one."""
    rows = np.flatnonzero(np.isfinite(column))
    windows = [each for each in _windows(rows, series.edges, _stride(column[rows])) if np.ptp(column[each]) > 0]
    if not windows:
        return 0.0
    picked = np.array(windows)
    times = series.times[picked] - series.times[picked[:, :1]]
    times = np.round(times / np.median(np.diff(times), axis=1, keepdims=True), 3)
    even = (times == np.arange(times.shape[1])).all(axis=1)
    most = _MOST_WINDOWS if even.mean() > 0.8 else _MOST_UNEVEN_WINDOWS
    kept = np.unique(np.linspace(0, len(picked) - 1, most).astype(int))
    times, values, even = times[kept], column[picked[kept]], even[kept]

    changes = np.abs(np.diff(values))
    # Rounding turns a slow curve into a staircase, which looks Brownian until it is blurred by a step.
    rounding = changes[changes > 0].min() if np.mean(changes == 0) > 0.02 else 0.0
    sizes = np.sqrt(np.mean(changes**2, axis=1, keepdims=True))
    blur = np.hypot(_BLUR * sizes, 0.7 * rounding)
    # A window whose finest wiggles lie under the blur is smooth, even if it bends as no kernel does.
    grain = np.median(np.abs(np.diff(values, 6)), axis=1) / _GRAIN
    caps = np.where(grain > 0.5 * _BLUR * sizes[:, 0], _MOST_FROM_A_WINDOW, 0.0)
    values = values + blur * np.random.default_rng(0).standard_normal(values.shape)
    centred = values - values.mean(axis=1, keepdims=True)
    deviances = np.array([_deviances(*each, order) for each in zip(times, centred, strict=True)])
    smooth, *rough = map(_mixed, deviances.swapaxes(0, 1))
    gains = [np.minimum(smooth - each, caps) for each in rough]
    if even.sum() > 1 and order == 1:
        gains.append(np.minimum(smooth[even] - _autoregressive(values[even]), caps[even]))
    return max(float(np.maximum(gain, -_MOST_FROM_A_WINDOW).sum()) for gain in gains)
