from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import empdyn
from empdyn.discovery.estimate import refit
from empdyn.discovery.sde import likelihood
from empdyn.errors import DataError, FitError, SettingError

RELAXING = {"equations": {"x": "-a*x"}, "diffusion": {"x": "s"}}


def covers(result, **truth):
    table = result.parameters.loc[list(truth)]
    return (np.abs(table.estimate - list(truth.values())) < 3 * table.std_error).all()


def codes(result):
    return [finding.code for finding in result.findings]


def test_the_filter_agrees_with_the_exact_likelihood_of_a_linear_system():
    """Uneven steps, missing cells and correlated noise, against the dense Gaussian density."""
    random = np.random.default_rng(0)
    times, drift = np.cumsum(random.uniform(0.1, 1.5, 30)), np.array([[-1.0, 2.0], [-2.0, -0.5]])
    values = 0.3 * random.standard_normal((30, 2))
    values[[3, 7, 8], 0] = values[[8, 20], 1] = np.nan
    result = empdyn.fit(
        {"x": "-x + 2*y", "y": "-2*x - 0.5*y"},
        pd.DataFrame({"t": times, "x": values[:, 0], "y": values[:, 1]}),
        diffusion={"x": "0.4", "y": "0.7"},
        correlated_noise=True,
        measurement_noise=False,
    )
    power = np.outer([0.4, 0.7], [0.4, 0.7]) * result.model.noise_correlation.to_numpy()
    steady = linalg.solve_continuous_lyapunov(drift, -power)
    flows = [linalg.expm(drift * (time - times[0])) for time in times[1:]]
    spreads = [steady - flow @ steady @ flow.T for flow in flows]

    def block(i, j):
        return linalg.expm(drift * (times[i + 1] - times[j + 1])) @ spreads[j] if i >= j else block(j, i).T

    covariance = np.block([[block(i, j) for j in range(29)] for i in range(29)])
    seen, mean = np.isfinite(values[1:].ravel()), np.concatenate([flow @ values[0] for flow in flows])
    exact = stats.multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)]).logpdf(values[1:].ravel()[seen])
    assert result.log_likelihood == pytest.approx(exact, abs=0.03)


def test_eulers_likelihood_is_that_of_least_squares_on_the_increments(relaxation):
    times = 0.5 * np.arange(2000)
    x = relaxation(times)
    result = empdyn.discover(pd.DataFrame({"t": times, "x": x}), **RELAXING, likelihood="euler")
    rate = -(x[:-1] @ np.diff(x)) / (x[:-1] @ x[:-1]) / 0.5
    spread = np.sqrt(np.mean((np.diff(x) + 0.5 * rate * x[:-1]) ** 2) / 0.5)
    assert result.parameters.estimate.to_dict() == pytest.approx({"a": rate, "s": spread}, rel=1e-4)
    assert result.estimator == "euler"
    assert any(each.code == "sampling" and each.severity == "warning" for each in result.findings)


def test_intervals_cover_the_truth_at_a_coarse_step(relaxation):
    times = 0.7 * np.arange(300)
    settings = {**RELAXING, "start": {"a": 1, "s": 1}, "measurement_noise": False}
    first = empdyn.discover(pd.DataFrame({"t": times, "x": relaxation(times)}), **settings)
    covered = []
    for seed in range(100):
        table = refit(first, replace(first.series, values=relaxation(times, seed)[:, None]), warm=True).parameters
        covered.append((table.lower < [1, 0.5]) & (table.upper > [1, 0.5]))
    assert (np.mean(covered, axis=0) >= 0.9).all() and np.mean(covered) < 0.995


def test_measurement_noise_is_told_from_process_noise(path):
    data = path({"x": "x - x^3"}, {"x": "0.7"}, [1], 8000, 0.02, noise=0.1)
    result = empdyn.fit({"x": "a*x - b*x^3"}, data, diffusion={"x": "s"})
    assert covers(result, a=1, b=1, s=0.7, **{"noise[x]": 0.1})
    assert result.model.observation_noise["x"] == pytest.approx(0.1, rel=0.05)
    residuals = result.residuals[1:, 0]
    assert residuals.std() == pytest.approx(1, abs=0.02)
    assert abs(np.corrcoef(residuals[1:], residuals[:-1])[0, 1]) < 0.03


def test_errors_in_proportion_to_the_state_are_recognised(path):
    data = path({"x": "x - 0.1*x^2"}, {"x": "0.5*x"}, [5], 3000, 0.05)
    data["x"] *= 1 + 0.15 * np.random.default_rng(5).standard_normal(len(data))
    errors = empdyn.fit({"x": "r*x*(1 - x/K)"}, data, diffusion={"x": "s*x"}).model.measurements["x"]
    assert errors.family == "proportional"
    assert errors.share == pytest.approx(0.15, rel=0.1)


def test_uneven_steps_gaps_and_runs(relaxation):
    random, frames = np.random.default_rng(1), []
    for run, rate in (("slow", 0.5), ("fast", 2.0)):
        times = np.cumsum(random.exponential(0.3, 1500)) + 500 * (np.arange(1500) > 700)
        x = np.where(random.random(1500) < 0.1, np.nan, relaxation(times, len(frames), rate))
        frames.append(pd.DataFrame({"run": run, "t": times, "x": x}))
    result = empdyn.discover(pd.concat(frames), group="run", by_run="a", **RELAXING)
    assert covers(result, s=0.5, **{"a[slow]": 0.5, "a[fast]": 2.0})
    assert not result.model.observation_noise
    assert set(result.final_state) == {"slow", "fast"}


def test_fixed_values_and_bounds_are_obeyed(relaxation):
    data = pd.DataFrame({"t": np.arange(500.0), "x": relaxation(np.arange(500.0))})
    result = empdyn.discover(data, **RELAXING, fixed={"s": 0.6}, bounds={"a": (None, 0.8)}, measurement_noise=False)
    assert result.parameters.estimate.to_dict() == {"a": 0.8, "s": 0.6}
    assert result.parameters.std_error["s"] == 0
    assert "bound" in codes(result)


def test_weights_are_the_precisions_of_the_measurements(relaxation):
    times, random = 0.1 * np.arange(3000), np.random.default_rng(2)
    weights = random.choice([0.02, 1.98], 3000)
    x = relaxation(times) + 0.05 / np.sqrt(weights) * random.standard_normal(3000)
    result = empdyn.discover(pd.DataFrame({"t": times, "x": x, "w": weights}), weights="w", **RELAXING)
    assert covers(result, a=1, s=0.5, **{"noise[x]": 0.05})


def test_an_unobserved_state(path):
    data = path({"x": "v", "v": "-2*x - 0.5*v"}, {"v": "0.6"}, [1, 0], 1500, 0.2, substeps=200)
    result = empdyn.fit({"x": "v", "v": "-k*x - c*v"}, data[["t", "x"]], diffusion={"v": "s"})
    assert covers(result, k=2, c=0.5, s=0.6)


def test_automatic_starts_follow_the_units(path):
    data = path({"x": "x - 0.5*x^2"}, {"x": "0.3*x"}, [0.2], 1500, 0.1)
    law = {"equations": {"x": "r*x*(1 - x/K)"}, "diffusion": {"x": "s*x"}}
    plain = empdyn.discover(data, **law).parameters.estimate
    scaled = empdyn.discover(data.assign(t=3600 * data.t + 1.7e9, x=1e6 * data.x), **law).parameters.estimate
    assert (scaled * [3600, 1e-6, 60]).to_dict() == pytest.approx(plain.to_dict(), rel=2e-3)


def test_a_cold_refit_owes_nothing_to_the_old_constants(path):
    data = path({"x": "1 - x"}, {"x": "0.4*sqrt(x)"}, [1], 2000, 0.1, noise=0.08)
    result = empdyn.fit({"x": "a - b*x"}, data, diffusion={"x": "s*sqrt(x)"})
    spoiled = replace(result, model=result.model.with_constants({"a": 1e9, "s": np.nan}))
    again = refit(spoiled, result.series, warm=False)
    assert again.parameters.estimate.to_dict() == pytest.approx(result.parameters.estimate.to_dict(), rel=5e-3)


def test_stretches_of_rows_give_the_fit_of_the_whole(relaxation, monkeypatch):
    data = pd.DataFrame({"t": 0.3 * np.arange(900), "x": relaxation(0.3 * np.arange(900))})
    whole = empdyn.discover(data, **RELAXING, measurement_noise=True).parameters
    monkeypatch.setattr(likelihood, "_CHUNK_CELLS", 1)
    pd.testing.assert_frame_equal(
        empdyn.discover(data, **RELAXING, measurement_noise=True).parameters, whole, rtol=1e-3
    )


def test_spikes_are_listed_and_given_no_weight(relaxation):
    times = 0.05 * np.arange(2000)
    x = relaxation(times)
    x[[300, 900, 1500]] += 5
    result = empdyn.discover(pd.DataFrame({"t": times, "x": x}), **RELAXING)
    assert result.tables["outliers"].time.tolist() == pytest.approx(times[[300, 900, 1500]])
    assert covers(result, a=1, s=0.5)


def test_a_wrong_drift_is_a_misfit(path):
    data = path({"x": "x - x^3"}, {"x": "0.7"}, [1], 10_000, 0.1)
    assert "misfit" in codes(empdyn.discover(data, **RELAXING))
    assert "misfit" not in codes(empdyn.fit({"x": "a*x - b*x^3"}, data, kind="sde"))


def test_the_stationary_density_and_the_potential(relaxation):
    data = pd.DataFrame({"t": np.arange(3000.0), "x": relaxation(np.arange(3000.0))})
    table = empdyn.fit({"x": "-x"}, data, diffusion={"x": "0.5"}, measurement_noise=False).tables["stationary"]
    assert table.density.to_numpy() == pytest.approx(stats.norm.pdf(table.x, scale=0.125**0.5), abs=1e-3)
    assert table.potential.to_numpy() == pytest.approx(table.x**2 / 2, abs=1e-3)
    assert np.abs(table.observed - table.density).mean() < 0.06
    assert "stationary" not in empdyn.fit({"x": "0"}, data, diffusion={"x": "s"}, measurement_noise=False).tables


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"equations": {"x": "-a*lag(x, 1)"}}, SettingError, "lag"),
        ({"equations": {"x": "log(x)"}}, FitError, "defined"),
        ({"equations": {}}, SettingError, "needs `equations`"),
        ({"kind": "ode"}, SettingError, "belongs to an SDE"),
        ({"initial": {"x": 1}}, SettingError, "first observed row"),
        ({"rows": [1, 5]}, DataError, "at least"),
    ],
)
def test_bad_settings_are_refused_by_name(relaxation, settings, error, words):
    data = pd.DataFrame({"t": np.arange(100.0), "x": relaxation(np.arange(100.0))})
    with pytest.raises(error, match=words):
        empdyn.discover(data, **{**RELAXING, **settings})


def test_the_published_short_rate_estimates(shared_data):
    settings = {"diffusion": {"r1": "s*r1^g"}, "rows": [212, 509], "step": "1/12", "likelihood": "euler"}
    result = empdyn.fit({"r1": "a - b*r1"}, shared_data / "Irates.csv", **settings)
    published = {"a": 2.077, "b": 0.263, "s": 0.130, "g": 1.451}
    assert result.parameters.estimate.to_dict() == pytest.approx(published, rel=0.01)
    assert result.log_likelihood == pytest.approx(-237.88, abs=0.01)
