"""The trajectory fit against plain references, and its settings."""

import numpy as np
import pandas as pd
import pytest
from ode.made_by_scipy import codes, lotka_volterra, record
from pytest import approx
from scipy.optimize import curve_fit, minimize
from scipy.stats import binom, nbinom, poisson

import empdyn
from empdyn.discovery.estimate import refit

LOGISTIC = {"N": "r*N*(1 - N/K)"}
PREDATION = {"x": "a*x - b*x*y", "y": "-c*y + d*x*y"}
TIMES = np.linspace(0, 12, 60)


def logistic(t, r, k, first):
    return k / (1 + (k / first - 1) * np.exp(-r * t))


def growth(values):
    return pd.DataFrame({"t": TIMES, "N": values})


@pytest.fixture(scope="module")
def additive():
    return growth(logistic(TIMES, 0.8, 100, 4) + np.random.default_rng(1).normal(0, 1.5, 60))


def test_estimates_and_errors_equal_those_of_the_closed_form(additive):
    estimates, covariance = curve_fit(logistic, TIMES, additive.N, [1, 90, 3])
    result = empdyn.fit(LOGISTIC, additive, kind="ode")
    assert result.model.measurements["N"].family == "additive"
    assert list(result.parameters.estimate) == approx(estimates[:2], rel=1e-5)
    assert result.first_covariance[""] == approx(covariance, rel=0.01)
    assert result.fitted[:, 0] == approx(logistic(TIMES, *estimates), rel=1e-4)


def test_weights_are_relative_precisions(additive):
    weights = np.where(TIMES < 6, 9.0, 1.0)
    estimates, _ = curve_fit(logistic, TIMES, additive.N, [1, 90, 3], sigma=weights**-0.5)
    result = empdyn.fit(LOGISTIC, additive.assign(w=weights), kind="ode", weights="w", errors="additive")
    assert list(result.parameters.estimate) == approx(estimates[:2], rel=1e-5)


def test_noise_that_grows_with_the_level_is_recognised():
    data = growth(logistic(TIMES, 0.8, 100, 1) * np.random.default_rng(0).lognormal(0, 0.2, 60))
    errors = empdyn.fit(LOGISTIC, data, kind="ode").model.measurements["N"]
    assert (errors.family, errors.share) == ("log", approx(0.2, rel=0.2))


@pytest.mark.parametrize(
    ("family", "distribution"),
    [
        ("poisson", lambda mean, _: poisson(mean)),
        ("negative_binomial", lambda mean, share: nbinom(share**-2, 1 / (1 + share**2 * mean))),
        ("binomial", lambda mean, _: binom(150, mean / 150)),
    ],
)
def test_counts_are_fitted_by_their_own_likelihood(family, distribution):
    counts = distribution(logistic(TIMES, 0.8, 100, 2), 0.3).rvs(random_state=0)
    result = empdyn.fit(LOGISTIC, growth(counts), errors=family, trials=150 if family == "binomial" else None)
    share = result.model.measurements["N"].share
    best = minimize(
        lambda p: -distribution(logistic(TIMES, *p), share).logpmf(counts).sum(), [0.8, 100, 2], method="Nelder-Mead"
    )
    assert list(result.parameters.estimate) == approx(best.x[:2], rel=2e-3)
    assert result.log_likelihood == approx(-best.fun, abs=0.01)
    assert refit(result, result.series.take(TIMES < 9), warm=False).model.measurements["N"].family == family


def test_fixed_values_and_bounds_hold(additive):
    result = empdyn.fit(LOGISTIC, additive, kind="ode", fixed={"r": 0.75}, bounds={"K": (None, 95)})
    assert list(result.parameters.estimate) == [0.75, 95]
    assert result.parameters.std_error["r"] == 0
    assert "bound" in codes(result)


def test_constants_that_only_appear_together_are_reported(additive):
    assert "unidentified" in codes(empdyn.fit({"N": "a*b*N*(1 - N/K)"}, additive, kind="ode"))


def test_an_unobserved_predator():
    result = empdyn.fit(PREDATION, lotka_volterra()[["t", "x"]], fixed={"b": 0.5})
    assert list(result.parameters.estimate) == approx([1, 0.5, 0.75, 0.25], rel=0.05)
    assert result.fitted[:, 1] == approx(lotka_volterra(noise=0).y, rel=0.1)


def test_a_chaotic_law_is_fitted_over_many_lyapunov_times():
    def lorenz(t, s):
        return 10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]

    data = record(lorenz, [-8, 8, 27], 0.02 * np.arange(1500), "xyz", noise=0.05)
    result = empdyn.fit({"x": "s*(y - x)", "y": "x*(r - z) - y", "z": "x*y - b*z"}, data, kind="ode")
    assert list(result.parameters.estimate) == approx([10, 28, 8 / 3], rel=0.005)
    assert "misfit" not in codes(result)


def test_a_stiff_law():
    times = np.geomspace(1e-5, 5, 80)
    data = record(lambda t, s: (-2e3 * (s[0] - s[1]), -s[1]), [3, 1], times, "xy")
    result = empdyn.fit({"x": "-k*(x - y)", "y": "-m*y"}, data, kind="ode")
    assert list(result.parameters.estimate) == approx([2e3, 1], rel=0.02)


def test_hypotheses_are_ranked_beside_the_law(additive):
    hypotheses = {"exponential": {"N": "r*N"}, "Gompertz": {"N": "r*N*log(K/N)"}, "logistic": LOGISTIC}
    table = empdyn.discover(additive, kind="ode", hypotheses=hypotheses).tables["hypotheses"].set_index("hypothesis")
    assert set(table.index[:2]) == {"logistic", "discovered law"}
    assert table.excess["exponential"] > table.excess["Gompertz"] > 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"errors": "binomial"}, "trials"),
        ({"fixed": {"k": 1}}, 'Did you mean "K"'),
        ({"by_run": ["K"]}, "group"),
        ({"initial": {"N": 4}, "initial_time": 5}, "after the first row"),
    ],
)
def test_settings_at_odds_are_refused(additive, settings, message):
    with pytest.raises(empdyn.EmpdynError, match=message):
        empdyn.fit(LOGISTIC, additive, kind="ode", **settings)
