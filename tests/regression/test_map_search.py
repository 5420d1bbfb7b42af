import numpy as np
import pandas as pd
import pytest
from regression.known_maps import TERMS, codes, coefficients, discover, driven, iterated, record

import empdyn


@pytest.mark.parametrize("name", TERMS)
def test_exact_terms_with_noise_in_the_steps(name):
    result = discover(record(name))
    assert set(coefficients(result)) == TERMS[name]
    assert result.estimator == "one_step" and not result.model.measurements
    assert not codes(result) & {"misfit", "nothing_found", "outliers"}
    assert np.nanstd(result.residuals) == pytest.approx(1, abs=0.05)
    assert (result.tables["support"].excess > 10).all()
    assert result.front.selected.sum() == 1 and result.runner_up is not None


@pytest.mark.parametrize("name", ["logistic", "ricker", "henon"])
def test_exact_terms_through_measurement_noise(name):
    data = record(name, process=0, measurement=0.05)
    result = discover(data)
    assert set(coefficients(result)) == TERMS[name]
    assert result.estimator == "filter"
    assert result.model.observation_noise["x"] == pytest.approx(0.05 * data.x.std(), rel=0.2)


def test_a_regression_is_weakened_by_measurement_noise_and_the_filter_is_not():
    shocks, errors = np.random.default_rng(0).normal(size=(2, 600))
    data = driven(0.9, shocks)
    data["x"] += 1.5 * errors
    assert "lag(x, 1)" in coefficients(discover(data, measurement_noise=False))
    assert coefficients(discover(data)) == pytest.approx({"x": 0.9}, abs=0.04)


@pytest.mark.parametrize("measurement", [0, 0.2])
def test_a_law_of_many_terms(measurement):
    pushes = np.random.default_rng(0).normal(size=(300, 5))
    data = driven(0.8, pushes @ [1, -1, 0.5, 2, 0.7] + 0.1 * np.random.default_rng(1).normal(size=300))
    data[list("abcde")] = pushes
    data["x"] += measurement * np.random.default_rng(2).normal(size=300)
    assert set(coefficients(discover(data, inputs=list("abcde")))) == set("xabcde")


def test_a_law_without_noise_is_exact_and_has_no_noise():
    result = discover(record("logistic", process=0))
    assert coefficients(result) == pytest.approx({"x": 3.7, "x**2": -3.7}, rel=1e-9)
    assert not result.model.noise_laws and not result.model.scatter


@pytest.mark.parametrize("measurement", [0, 1])
def test_two_states_and_their_correlated_noise(measurement):
    shocks = np.random.default_rng(2).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 800)
    data = driven(0.6, shocks[:, 0])
    data["y"] = driven(-0.9, data.x.to_numpy() + shocks[:, 1]).x
    data["y"] += measurement * np.random.default_rng(1).normal(size=800)
    result = discover(data)
    assert ("y" in result.model.measurements) == bool(measurement)
    assert set(coefficients(result)) == {"x"} and set(coefficients(result, "y")) == {"x", "y"}
    assert result.model.noise_correlation.loc["x", "y"] == pytest.approx(0.7, abs=0.12)
    assert discover(data, correlated_noise=False, measurement_noise=False).model.correlation is None


@pytest.mark.parametrize("noise", [0, 0.005])
def test_a_slow_response_to_an_input_in_steps(noise):
    random = np.random.default_rng(0)
    u = np.repeat(random.normal(size=8), 50)
    data = driven(0.98, 0.02 * u).assign(u=u)
    data["x"] += noise * random.normal(size=400)
    assert coefficients(discover(data, inputs=["u"])) == pytest.approx({"x": 0.98, "u": 0.02}, rel=0.02)


def test_a_lagged_input_and_a_limit_on_lags():
    u, shocks = np.random.default_rng(0).normal(size=(2, 300))
    data = driven(0.5, np.roll(u, 3) + 0.1 * shocks).assign(u=u)
    assert set(coefficients(discover(data, inputs=["u"]))) == {"x", "lag(u, 3)"}
    assert "lag" not in repr(discover(data, inputs=["u"], max_lag=0).model)


def test_a_season_is_a_term_in_time():
    pushes = np.sin(np.arange(400) * np.pi / 6 + 1) + 0.3 * np.random.default_rng(2).normal(size=400)
    result = discover(driven(0.6, pushes))
    assert len(coefficients(result)) == 2
    assert result.parameters.estimate["k1"] == pytest.approx(np.pi / 6, rel=0.002)


def test_an_angle():
    data = iterated(
        lambda x, e: x[-1] + 0.6 - 0.5 * np.sin(x[-1]) + 0.02 * e, 0.0, np.random.default_rng(0).normal(size=300)
    )
    result = discover(data.assign(x=(data.x + np.pi) % (2 * np.pi) - np.pi), angles=["x"])
    assert coefficients(result) == pytest.approx({"1": 0.6, "x": 1, "sin(x)": -0.5}, rel=0.02)


def test_pure_noise_seldom_gives_a_term():
    false = 0
    for seed in range(12):
        shocks, drift, other = np.random.default_rng(seed).normal(size=(3, 80))
        walk = pd.DataFrame({"t": np.arange(80), "x": shocks.cumsum(), "u": drift.cumsum(), "v": other})
        for data, inputs in ((walk, ["u", "v"]), (walk[["t"]].assign(x=shocks + 10), [])):
            false += "nothing_found" not in codes(discover(data, inputs=inputs))
    assert false <= 1


def test_a_random_walk_is_its_own_null_model_even_through_measurement_noise():
    shocks, errors = np.random.default_rng(1).normal(size=(2, 400))
    result = discover(pd.DataFrame({"t": np.arange(400), "x": shocks.cumsum() + 2 * errors}))
    assert "nothing_found" in codes(result) and str(result.model.equations["x"]) == "x"
    assert result.model.observation_noise["x"] == pytest.approx(2, rel=0.15)


def test_units_names_and_threads_change_nothing():
    data = record("ar2")
    moved = pd.DataFrame({"t": 1.7e9 + 3600 * data.t, "cover (%)": data.x * 1e-9})
    first, second = discover(data), discover(moved, threads=2)
    assert np.sort(second.parameters.estimate) == pytest.approx(np.sort(first.parameters.estimate), rel=1e-6)
    assert second.model.step == 3600


def test_a_level_far_from_zero_stays_linear():
    data = driven(0.5, np.random.default_rng(0).normal(size=3000))
    assert set(coefficients(discover(data.assign(x=data.x + 10)))) == {"1", "x"}


def test_gaps_and_missing_cells_are_never_stepped_across():
    data, random = record("henon", 400), np.random.default_rng(0)
    kept = random.random(400) > 0.25
    kept[[0, -1]] = True
    absent, blank = discover(data[kept]), discover(data.assign(x=data.x.where(kept)))
    assert set(coefficients(absent)) == TERMS["henon"]
    assert coefficients(blank) == pytest.approx(coefficients(absent))


def test_states_that_are_never_observed_together():
    turn, random = np.array([[0.9, 0.3], [-0.3, 0.9]]), np.random.default_rng(0)
    rows = [np.array([1.0, 0.0])]
    for _ in range(399):
        rows.append(turn @ rows[-1] + 0.1 * random.normal(size=2))
    data = pd.DataFrame(rows, columns=["x", "y"]).assign(t=np.arange(400))
    data.loc[::2, "x"] = data.loc[1::2, "y"] = np.nan
    result = discover(data)
    assert coefficients(result, "y") == pytest.approx({"x": -0.3, "y": 0.9}, abs=0.04)


@pytest.mark.parametrize("name", ["logistic", "ricker"])
def test_gross_errors_are_listed_and_the_terms_stay(name):
    data, wrong = record(name), [0, 17, 60, 61, 150, 201, 260]
    data.loc[wrong, "x"] *= 10
    result = discover(data)
    assert set(coefficients(result)) == TERMS[name]
    assert list(result.tables["outliers"].time) == wrong


def test_real_shocks_and_pulses_are_no_outliers():
    shocks = np.random.default_rng(0).normal(size=300)
    shocks[[50, 180]] = 15
    assert "outliers" not in codes(discover(driven(0.8, shocks)))
    u = 5.0 * (np.arange(300) % 70 == 30)
    result = discover(driven(0.1, u + 0.1 * shocks.clip(-3, 3)).assign(u=u), inputs=["u"])
    assert "u" in coefficients(result) and "outliers" not in codes(result)


def test_runs_share_a_form_and_differ_in_a_constant():
    random = np.random.default_rng(0)
    runs = [
        iterated(
            lambda x, e, size=size: x[-1] * np.exp(2.2 * (1 - x[-1] / size) + 0.1 * e),
            size / 2,
            random.normal(size=rows),
        ).assign(run=name)
        for name, size, rows in (("a", 50, 40), ("b", 100, 90), ("c", 200, 60))
    ]
    result = discover(pd.concat(runs), group="run", by_run=True)
    assert result.model.by_run == ("k1",) and result.observations == 187
    assert list(-2.2 / result.parameters.estimate[["k1[a]", "k1[b]", "k1[c]"]]) == pytest.approx(
        [50, 100, 200], rel=0.05
    )


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_counts(family):
    random = np.random.default_rng(0)

    def step(x, _):
        mean = x[-1] * np.exp(2.2 * (1 - x[-1] / 100))
        return random.poisson(mean) if family == "poisson" else random.negative_binomial(25, 25 / (25 + mean))

    result = discover(iterated(step, 50, np.zeros(300)), errors=family)
    assert set(coefficients(result)) == TERMS["ricker"]
    assert result.model.scatter["x"].share == pytest.approx(0 if family == "poisson" else 0.2, abs=0.03)
    assert np.nanstd(result.residuals) == pytest.approx(1, abs=0.1)


def test_the_search_options_are_obeyed():
    data = record("logistic")
    assert coefficients(discover(data, search={"coefficients": {"x": {"x": 3.7}}}))["x"] == 3.7
    assert "lag(x, 2)" in coefficients(discover(data, search={"required": {"x": ["lag(x, 2)"]}}))
    assert "x**2" not in coefficients(discover(data, max_lag=0, search={"forbidden": {"x": ["x^2"]}, "degree": 3}))
    straight = discover(data, max_lag=0, measurement_noise=False, search={"degree": 1})
    assert set(coefficients(straight)) == {"1", "x"} and "misfit" in codes(straight)
    assert discover(data, search={"select": 0}).front.selected[0]


def test_a_search_out_of_time_says_so_and_resumes_from_its_checkpoint(tmp_path):
    data, path = record("henon"), str(tmp_path / "search.json")
    hurried = discover(data, search={"time_limit": 1e-9})
    assert "stopped" in codes(hurried) and set(coefficients(hurried)) != TERMS["henon"]
    discover(data, search={"checkpoint": path})
    assert set(coefficients(discover(data, search={"time_limit": 1e-9, "checkpoint": path}))) == TERMS["henon"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"order": 2}, "second derivative"), ({"errors": "log"}, "positive"), ({"by_run": True}, "group")],
)
def test_settings_that_no_map_can_obey_are_refused(settings, words):
    with pytest.raises(empdyn.EmpdynError, match=words):
        discover(record("ar2", 50), **settings)


def test_uneven_times_are_refused_and_months_are_not():
    data = record("ar2", 100)
    with pytest.raises(empdyn.EmpdynError, match="equal steps"):
        discover(data.assign(t=np.sort(np.random.default_rng(0).random(100))))
    months = discover(data.assign(t=pd.date_range("1990-01-01", periods=100, freq="MS")))
    assert coefficients(months) == pytest.approx(coefficients(discover(data)))
