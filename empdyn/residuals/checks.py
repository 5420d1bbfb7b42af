"""Five tests of whether standardized residuals are white, steady and normal."""

import warnings

import numpy as np
import pandas as pd
from statsmodels.sandbox.stats.runs import runstest_1samp
from statsmodels.stats.diagnostic import het_arch, het_breuschpagan
from statsmodels.stats.stattools import jarque_bera
from statsmodels.tsa.stattools import acf, q_stat

from empdyn.base.arrays import Bools, Floats
from empdyn.base.model import Kind

_FEWEST_ROWS = 8
_CHECKS = {
    "Ljung–Box": "no autocorrelation",
    "ARCH-LM": "no clusters of large residuals",
    "Breusch–Pagan": "a spread that does not depend on the state",
    "Jarque–Bera": "a normal distribution",
    "Runs": "signs in random order",
}
_MEMORY = {
    "ode": "Allow more terms or delays, look for a missing state or input, or try `kind: sde` if shocks persist.",
    "sde": "Look for a missing term, state or input, or try `order: 2`.",
    "map": "Raise `max_lag`, allow more terms, or look for a missing state or input.",
}
_SPREAD = {
    "ode": "Try `errors: log` or `errors: proportional`, or give a column of weights.",
    "sde": "Let the diffusion depend on the states and inputs; the estimate from quadratic variation suggests a form.",
    "map": "Try `errors: log`, `errors: proportional` or a family for counts, and compare OLS with GLS.",
}


def _advice(test: str, kind: Kind) -> str:
    """What to try when a test fails."""
    return {
        "Ljung–Box": f"One residual predicts the next, so the intervals may be too narrow. {_MEMORY[kind]}",
        "ARCH-LM": "Large residuals come in bursts. Look for a change of regime or an input that drives the noise, "
        "and take intervals from the block bootstrap.",
        "Breusch–Pagan": f"The spread changes with the state or an input. {_SPREAD[kind]}",
        "Jarque–Bera": "The residuals are skewed or heavy-tailed. Check the largest for recording errors, "
        "try `errors: log` for a positive quantity, and take intervals from the block bootstrap.",
        "Runs": "The signs of the residuals follow a pattern. See in their sequence where the law strays to one side, "
        "and look for a term, an input or a change of regime that acts there.",
    }[test]


def testable(residuals: Floats) -> bool:
    """Whether there are enough, and they are noise: those of an exact law are rounding, far below their floor."""
    return len(residuals) >= _FEWEST_ROWS and float(residuals.std()) > 0.2


def default_lags(rows: int) -> int:
    return max(min(10, rows // 5), 1)


def run_tests(
    residuals: Floats,
    predictors: Floats,
    *,
    kind: Kind = "ode",
    lags: int | None = None,
    level: float = 0.05,
    fitted: float = 0.0,
) -> pd.DataFrame:
    """Test standardized residuals in order. Breusch–Pagan uses the [row, column] `predictors` and their squares.

    Holm's correction keeps the chance of any false alarm under `level`. Where they are not `testable`,
    `passed` is None. `fitted` is the number of fitted values for each residual.
    """
    outcomes = np.full((len(_CHECKS), 2), np.nan)
    if testable(residuals):
        with np.errstate(all="ignore"), warnings.catch_warnings():
            # statsmodels announces named tuples in place of tuples; both are read alike here.
            warnings.simplefilter("ignore", FutureWarning)
            outcomes = _statistics(
                residuals, predictors, min(lags or default_lags(len(residuals)), len(residuals) // 3)
            )
    # Each fitted value pulls its neighbours' residuals apart. Many short runs have enough of them to fail a right law.
    if testable(residuals) and fitted * np.sqrt(len(residuals)) > 1 and np.diff(residuals).var() > 2 * residuals.var():
        outcomes[[list(_CHECKS).index(test) for test in ("Ljung–Box", "Runs")]] = np.nan
    known = np.isfinite(outcomes[:, 1])
    passed = np.full(len(_CHECKS), None)
    if known.any():
        passed[known] = _holm(outcomes[known, 1], level).tolist()
    columns = {
        "checks": list(_CHECKS.values()),
        "statistic": outcomes[:, 0],
        "p_value": outcomes[:, 1],
        "passed": passed,
        "advice": [_advice(test, kind) if ok is False else "" for test, ok in zip(_CHECKS, passed, strict=True)],
    }
    return pd.DataFrame(columns, index=pd.Index(list(_CHECKS), name="test"))


def _holm(chances: Floats, level: float) -> Bools:
    """Which tests pass. statsmodels' own version collects garbage, which takes far longer than the tests."""
    order, passed = np.argsort(chances), np.zeros(len(chances), bool)
    passed[order] = np.logical_or.accumulate(chances[order] > level / np.arange(len(chances), 0, -1))
    return passed


def _statistics(residuals: Floats, predictors: Floats, lags: int) -> Floats:
    rows, untested = len(residuals), (np.nan, np.nan)
    # acorr_ljungbox correlates in quadratic time; these are its two steps, with an FFT.
    box, chance = q_stat(acf(residuals, nlags=lags, fft=True)[1:], rows)
    varying = predictors[:, np.ptp(predictors, axis=0) > 0]
    scaled = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    basis = np.column_stack([scaled, scaled**2 - 1])
    # Two-valued inputs repeat in their squares, which would overstate the degrees of freedom.
    strengths, directions = np.linalg.eigh(basis.T @ basis / rows)
    exogenous = np.column_stack([np.ones(rows), basis @ directions[:, strengths > 1e-9]])
    return np.array(
        [
            (box[-1], chance[-1]),
            tuple(het_arch(residuals, nlags=lags))[:2],
            het_breuschpagan(residuals, exogenous)[:2] if 1 < exogenous.shape[1] <= rows // 2 else untested,
            jarque_bera(residuals)[:2],
            runstest_1samp(residuals, cutoff="median"),
        ]
    )
