"""Derivatives of six kinds of noisy signal, by `method="auto"` and by each of PyNumDiff's tuned methods."""

import time
import warnings
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.integrate import solve_ivp
from scipy.signal import detrend

from empdyn.base.arrays import Floats
from empdyn.preprocess.derivatives import differentiate
from empdyn.recovery.case import Case, Measures

_DURATION = 10.0
Curve = Callable[[Floats], Floats]


def _solution(rates: Callable[..., list[float]], start: Floats, pace: float) -> Curve:
    """The first state of a system, after its transient."""
    path = solve_ivp(rates, (0, 21 + pace * _DURATION), start, "DOP853", dense_output=True, rtol=1e-10, atol=1e-10)
    return lambda t: path.sol(20 + pace * t)[0]


def _curve(kind: str, rng: np.random.Generator) -> Curve:
    a, b, c = rng.uniform(0.8, 1.2, 3)
    if kind == "kinked":
        corners = np.r_[-1, np.arange(1, 7) * _DURATION / 7 + rng.uniform(-0.5, 0.5, 6), _DURATION + 1]
        heights = rng.uniform(0.3, 1, 8) * (-1) ** np.arange(8)
        return lambda t: np.interp(t, corners, heights)
    if kind == "periodic":
        return _solution(lambda _, s: [s[1], a * (1 - s[0] ** 2) * s[1] - s[0]], np.array([b, c]), 3 * b)
    if kind == "chaotic":
        return _solution(
            lambda _, s: [10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]],
            np.array([a, b, c]),
            0.5,
        )
    curves: dict[str, Curve] = {
        "smooth": lambda t: np.exp(-(((t - 3 * a) / b) ** 2)) + 1 / (1 + np.exp(-2 * c * (t - 7))),
        "trending": lambda t: 0.5 * a * t + np.exp(0.2 * b * t) + np.sin(2 * c * t),
        "uneven": lambda t: np.exp(-0.15 * a * t) * np.sin(2 * b * t + 0.1 * c * t**2),
    }
    return curves[kind]


def signal(kind: str, rng: np.random.Generator, rows: int, noise: float) -> tuple[Floats, Floats, Floats, float]:
    """Times, noisy values, the true derivative, and the frequency below which 99% of the clean power lies."""
    curve, even = _curve(kind, rng), np.linspace(0, _DURATION, rows)
    times = np.sort(rng.uniform(0, _DURATION, rows)) if kind == "uneven" else even
    clean = curve(times)
    power = np.cumsum(np.abs(np.fft.rfft(detrend(curve(even)) * np.hanning(rows))) ** 2)
    band = np.fft.rfftfreq(rows, even[1])[np.searchsorted(power, 0.99 * power[-1])]
    slope = (curve(times + 1e-6) - curve(times - 1e-6)) / 2e-6
    return times, clean + noise * clean.std() * rng.standard_normal(rows), slope, float(band)


def relative_rmse(estimate: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.mean((estimate - truth) ** 2)) / truth.std())


def _tuned_peer(name: str, times: Floats, values: Floats, truth: Floats, band: float) -> tuple[float, float]:
    """The error of one PyNumDiff method after its own optimiser, and the CPU seconds that tuning took.

    The optimiser needs even steps. On uneven times it is given an interpolation, and the method is then scored by
    the better of its result on that and, where it accepts them, on the true times.
    """
    import pynumdiff
    from pynumdiff.optimize import optimize

    method = getattr(pynumdiff, name)
    even, step = np.linspace(times[0], times[-1], len(times), retstep=True)
    resampled = np.interp(even, times, values)
    with warnings.catch_warnings(action="ignore"):
        began = time.process_time()
        settings, _ = optimize(method, resampled, float(step), bandlimit=band, parallel=False)
        seconds = time.process_time() - began
        estimates = [np.interp(times, even, method(resampled, float(step), **settings)[1])]
        if not np.allclose(even, times):
            with suppress(ValueError, TypeError):
                estimates.append(method(values, times, **settings)[1])
    return min(relative_rmse(estimate, truth) for estimate in estimates), seconds


def run(case: Case) -> Measures:
    times, values, truth, band = signal(case.name, case.rng(), case.conditions["rows"], case.conditions["noise"])
    if case.method == "empdyn":
        began = time.process_time()
        result = differentiate(values, times)
        seconds = time.process_time() - began
        error = relative_rmse(result.derivative, truth)
        return {"rmse": error, "chosen": result.method, "own_seconds": seconds, "tuning_seconds": seconds}
    tuned = {name: _tuned_peer(name, times, values, truth, band) for name in case.options["functions"]}
    best = min(tuned, key=tuned.__getitem__)
    total = sum(seconds for _, seconds in tuned.values())
    measures = {"rmse": tuned[best][0], "chosen": best, "own_seconds": tuned[best][1], "tuning_seconds": total}
    return measures | {f"rmse_{name}": error for name, (error, _) in tuned.items()}
