from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from validate.laws import LOGISTIC, autoregressive_data, law, logistic_data, observed, reverting_data

import empdyn
from empdyn import Finding, bootstrap, recovery_test
from empdyn.base.ensemble import follow
from empdyn.base.measurement import Measurement
from empdyn.discovery.estimate import refit
from empdyn.validate.nearby import NearbyFits
from empdyn.validate.record import record_of
from empdyn.validate.replicates import Source, autoregressions, correlated_noise, white_noise
from empdyn.validate.verdict import wilson

FITS = {
    "ode": lambda: empdyn.fit(LOGISTIC, logistic_data(), kind="ode"),
    "sde": lambda: empdyn.fit({"x": "-a*x"}, reverting_data(), diffusion={"x": "s"}),
    "map": lambda: empdyn.fit({"x": "a*x + b*lag(x, 1)"}, autoregressive_data(), kind="map"),
}


def lag_one(values):
    return pd.Series(np.ravel(values)).autocorr()


@pytest.mark.parametrize("method", ["blocks", "parametric"])
@pytest.mark.parametrize("kind", FITS)
def test_the_bootstrap_agrees_with_a_right_fit(kind, method):
    result = FITS[kind]()
    found = bootstrap(result, 40, method=method)
    errors = result.parameters["std_error"][found.table.index]
    assert found.failures == 0 and len(found.draws) == 40
    np.testing.assert_allclose(found.table["std_error"], errors, rtol=0.4)
    assert (found.table["bias"].abs() < 0.7 * errors).all()


def test_the_bootstrap_is_the_same_at_any_thread_count():
    result = FITS["sde"]()
    pd.testing.assert_frame_equal(bootstrap(result, 4, threads=1).draws, bootstrap(result, 4, threads=2).draws)


def test_prescribed_shocks_are_the_increments():
    shocks, times = np.random.default_rng(0).standard_normal((20, 1)), 4.0 * np.arange(20)
    for model, size, options in (
        (law({"x": "0"}, "sde", {"x": "3"}), 6, {"substeps": 7}),
        (law({"x": "x"}, "map", {"x": "3"}, step=4.0), 3, {}),
    ):
        path = follow(model, [0], times, noise=True, shocks=shocks, **options).values[0]
        np.testing.assert_allclose(np.diff(path, axis=0), size * shocks[1:])


@pytest.mark.parametrize(
    "errors", [Measurement("log", share=0.3), Measurement("proportional", 0.2, 0.1), Measurement("poisson")]
)
def test_a_map_meets_its_shocks_as_its_family_samples_them(errors):
    shocks = np.random.default_rng(0).standard_normal((20, 1))
    model = law({"n": "5 + 0.5*n"}, "map", scatter={"n": errors}, step=0.5)
    path = follow(model, [3], 0.5 * np.arange(20), noise=True, shocks=shocks).values[0]
    np.testing.assert_allclose(path[1:], errors.sample(5 + 0.5 * path[:-1], shocks[1:]))


def test_a_map_scatters_by_its_own_family():
    model = law({"n": "5 + 0.5*lag(n, 1)"}, "map", scatter={"n": Measurement("poisson")})
    counts = model.simulate(10, range(30), paths=1000, seed=0).query("t > 15")["n"]
    assert (counts % 1 == 0).all()
    assert (counts.mean(), counts.var()) == pytest.approx((10, 10 / 0.75), rel=0.05)


def test_replicates_keep_the_times_gaps_inputs_and_autocorrelation():
    times, rng = np.cumsum(np.resize([0.1, 0.2], 600)), np.random.default_rng(0)
    data = observed(law({"x": "u - x"}, inputs=("u",)), 0, times, inputs=np.sin(times))
    data["x"] += 0.05 * pd.Series(rng.standard_normal(600)).ewm(alpha=0.3).mean()
    data.loc[100:120, "x"] = np.nan
    result = empdyn.fit({"x": "b*u - a*x"}, data, inputs="u", kind="ode")
    noise = correlated_noise(result.series, autoregressions(result.residuals, result.series, 2.0))
    made = Source(record_of(result), noise).series([0])
    pd.testing.assert_frame_equal(made.frame().drop(columns="x"), result.series.frame().drop(columns="x"))
    np.testing.assert_array_equal(np.isnan(made.values), np.isnan(result.series.values))
    real, new = result.series.values - result.fitted, made.values - result.fitted
    assert lag_one(real) > 0.6 and lag_one(new) == pytest.approx(lag_one(real), abs=0.08)
    assert np.nanstd(new) == pytest.approx(np.nanstd(real), rel=0.15)


def test_a_clear_law_is_identifiable_unless_it_misfits():
    result = empdyn.discover(autoregressive_data(), kind="map")
    found = recovery_test(result)
    assert list(found.sources["source"]) == ["selected law", "best rival", "null model"]
    assert (found.verdict, list(found.sources["appeared"])) == ("identifiable", [4, 0, 0])
    assert (found.constants["relative_bias"].abs() < 0.2).all() and (found.constants["covered"] >= 3).all()
    flagged = replace(result, findings=(Finding("misfit", "warning", "The residuals have a pattern."),))
    assert recovery_test(flagged, replicates=1).verdict == "misfit"
    assert recovery_test(result, replicates=1).verdict == "inconclusive"
    assert recovery_test(result, replicates=0) is None


def test_a_capacity_that_the_record_never_nears_is_not_identified():
    early = observed(law(LOGISTIC, constants={"r": 0.8, "K": 1000}), 5, np.linspace(0, 2, 20), 1.0)
    found = recovery_test(empdyn.fit(LOGISTIC, early, kind="ode"), replicates=8)
    assert found.verdict in ("inconclusive", "not identifiable")


def test_noise_has_no_law_to_identify():
    noise = pd.DataFrame({"t": np.arange(100), "x": np.random.default_rng(0).standard_normal(100)})
    result = empdyn.discover(noise)
    found = recovery_test(result, replicates=2)
    assert found.verdict == "nothing found" and "fitted measurement noise" in found.noise
    (scores,) = empdyn.compare_with_data(result).scores.itertuples()
    assert abs(scores.r_squared) < 0.01 and 0.9 < scores.coverage < 0.99


def test_binomial_intervals_match_statsmodels():
    from statsmodels.stats.proportion import proportion_confint

    for successes, trials in ((0, 5), (3, 7), (200, 200)):
        assert wilson(successes, trials)[1:] == pytest.approx(
            proportion_confint(successes, trials, method="wilson"), abs=1e-6
        )


def test_sensitivities_match_the_exact_ones():
    times = np.linspace(0, 5, 30)
    result = empdyn.fit({"x": "-k*x"}, observed(law({"x": "-0.3*x"}), 10, times, 0.01), kind="ode")
    curves, rate = empdyn.sensitivities(result).curves, result.model.constants["k"]
    np.testing.assert_allclose(curves["sensitivity"], -times * result.fitted[:, 0], rtol=1e-4)
    np.testing.assert_allclose(curves["elasticity"], -rate * times, rtol=1e-4)
    coarse = empdyn.sensitivities(result, step=0.5)
    assert coarse.step == 0.5 and coarse.curves["sensitivity"].iloc[-1] < 1.05 * curves["sensitivity"].iloc[-1]
    result = FITS["map"]()
    curves = empdyn.sensitivities(result).curves
    np.testing.assert_allclose(curves.query("parameter == 'b'")["sensitivity"], result.series.values[:-1, 0])


@pytest.mark.parametrize("errors", ["additive", "log", "negative_binomial"])
def test_the_short_refit_of_the_bootstrap_agrees_with_a_whole_one(errors):
    data = pd.concat([logistic_data(seed).assign(run=seed) for seed in (0, 1)]).eval("N = abs(N) // 1 + 1")
    result = empdyn.fit(LOGISTIC, data, kind="ode", group="run", by_run=["r"], errors=errors)
    source = Source(record_of(result), white_noise(result.series.values.shape))
    for seed in range(3):
        series = source.series([seed])
        whole, short = refit(result, series, warm=True).parameters, pd.Series(NearbyFits(result, source)(series))
        assert ((short - whole["estimate"]).abs() < 0.1 * whole["std_error"]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result: empdyn.fixed_points(result.parameters), "not a DataFrame"),
        (lambda result: empdyn.sweep("N", "r", 0, 1), "not a str"),
        (lambda result: empdyn.save(result.model, "results.json"), "not a Model"),
        (lambda result: empdyn.behaviour(result, seed=-1), "`seed`"),
        (lambda result: empdyn.compare_with_data(result, paths=None), "`paths`"),
        (lambda result: empdyn.forecast(result, threads=-1), "`threads`"),
        (lambda result: empdyn.sensitivities(result, max_rows=0), "`max_rows`"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(empdyn.EmpdynError, match=message):
        call(FITS["ode"]())


def test_a_long_record_does_not_make_a_cycle_look_unbounded():
    model = law({"x": "y", "y": "m*(1 - x^2)*y - x"}, constants={"m": 1.0})
    short = empdyn.fit({"x": "y", "y": "m*(1 - x^2)*y - x"}, observed(model, [2, 0], 0.3 * np.arange(99), 0.02))
    times = 0.3 * np.arange(50_000)
    path = model.simulate([2, 0], times)[["x", "y"]].to_numpy()
    series = replace(short.series, times=times, values=path, edges=np.array([0, len(times)]))
    assert empdyn.check_behaviour(replace(short, series=series, fitted=path), bounded=True)["passed"].all()
