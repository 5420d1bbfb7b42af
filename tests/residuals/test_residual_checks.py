import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.diagnostic import acorr_ljungbox

from empdyn.residuals.checks import run_tests
from empdyn.residuals.distributions import compare_distributions

NOISE, LEVEL = np.random.default_rng(0).normal(size=(2, 600))


def failures(residuals):
    tests = run_tests(residuals, LEVEL[: len(residuals), None])
    assert all(bool(advice) == (passed is False) for advice, passed in zip(tests.advice, tests.passed, strict=True))
    return {test for test, passed in tests.passed.items() if passed is False}


@pytest.mark.parametrize(
    ("test", "residuals"),
    [
        ("Ljung–Box", NOISE + 0.5 * np.roll(NOISE, 3)),
        ("ARCH-LM", NOISE * np.repeat(np.tile([0.5, 1.5], 10), 30)),
        ("Breusch–Pagan", NOISE * (0.3 + np.abs(LEVEL))),
        ("Jarque–Bera", np.exp(NOISE / 2)),
        ("Runs", np.abs(NOISE) * np.repeat(np.tile([-1, 1], 60), 5)),
    ],
)
def test_each_test_sees_its_own_fault(test, residuals):
    assert test in failures(residuals)


def test_white_residuals_seldom_fail_any():
    draws = np.random.default_rng(1).normal(size=(150, 200))
    assert sum(bool(failures(draw)) for draw in draws) <= 13


def test_the_pull_of_many_fitted_values_is_no_memory():
    runs = NOISE.reshape(-1, 4)
    residuals = (runs - runs.mean(axis=1, keepdims=True)).ravel()
    assert "Ljung–Box" in failures(residuals)
    assert run_tests(residuals, LEVEL[:, None], fitted=0.25).passed["Ljung–Box"] is None
    assert run_tests(NOISE + np.roll(NOISE, 1), LEVEL[:, None], fitted=0.25).passed["Ljung–Box"] is False


def test_ljung_box_is_that_of_statsmodels():
    ours, theirs = run_tests(NOISE, LEVEL[:, None], lags=7).loc["Ljung–Box"], acorr_ljungbox(NOISE, lags=[7]).iloc[0]
    assert (ours.statistic, ours.p_value) == pytest.approx(tuple(theirs))


@pytest.mark.parametrize("residuals", [NOISE[:5], np.zeros(50)])
def test_too_little_is_left_untested(residuals):
    assert run_tests(residuals, LEVEL[: len(residuals), None]).passed.isna().all()


@pytest.mark.parametrize(
    ("name", "law", "shape"),
    [("normal", stats.norm, np.nan), ("t", stats.t(4), 4), ("skew-normal", stats.skewnorm(-5), -5)],
)
def test_the_distribution_is_recognised(name, law, shape):
    table = compare_distributions(law.ppf((np.arange(2000) + 0.5) / 2000))
    assert table.index[0] == name and table["shape"].iloc[0] == pytest.approx(shape, rel=0.05, nan_ok=True)


def test_a_few_residuals_get_a_finite_skewness():
    for draws in np.random.default_rng(0).standard_normal((10, 12)):
        assert abs(compare_distributions(draws).loc["skew-normal", "shape"]) < 10
