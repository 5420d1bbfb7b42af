"""Records made by SciPy's integrator, which shares nothing with ours."""

import numpy as np
import pandas as pd
import sympy
from scipy.integrate import solve_ivp


def record(rates, start, times, names, noise=0.01, seed=0):
    times = np.asarray(times, float)
    clean = solve_ivp(rates, times[[0, -1]], start, t_eval=times, rtol=1e-10, atol=1e-12, method="DOP853").y.T
    noisy = clean * (1 + noise * np.random.default_rng(seed).standard_normal(clean.shape))
    return pd.DataFrame({"t": times} | dict(zip(names, noisy.T, strict=True)))


def predation(t, state):
    x, y = state
    return x - 0.5 * x * y, -0.75 * y + 0.25 * x * y


def lotka_volterra(rows=200, start=(2, 1), noise=0.01, seed=0):
    return record(predation, start, 0.1 * np.arange(rows), "xy", noise, seed)


def terms(result, state):
    """An equation as {term: coefficient}."""
    expanded = sympy.expand(result.model.equations[state])
    return {str(term): float(value) for term, value in expanded.as_coefficients_dict().items()}


def codes(result):
    return {finding.code for finding in result.findings}
