import numpy as np
import pandas as pd
import pytest
from validate.laws import LOGISTIC, law, logistic_data, observed, reverting_data

import empdyn
from empdyn import EmpdynError, forecast
from empdyn.validate.validation import validate

TIMES = np.arange(0, 20.01, 0.1)


@pytest.fixture(scope="module")
def growth():
    return empdyn.fit(LOGISTIC, logistic_data(), kind="ode")


@pytest.fixture(scope="module")
def driven():
    data = observed(law({"x": "-0.5*x + 2*u"}, inputs=("u",)), 0, TIMES, 0.02, inputs=1.0 * (TIMES % 8 >= 3))
    return empdyn.discover(data, inputs="u", kind="ode")


def last(found, scenario="baseline"):
    return found.bands[found.bands["scenario"] == scenario].iloc[-1]


def test_bands_carry_the_uncertainty_of_the_constants(growth):
    end, capacity = last(forecast(growth, 30, paths=4000)), growth.parameters.loc["K"]
    assert end["time"] == pytest.approx(42)
    assert end["upper"] - end["lower"] == pytest.approx(capacity["upper"] - capacity["lower"], rel=0.06)
    assert end["predicted_upper"] - end["median"] > 1.9 * growth.model.observation_noise["N"]


def test_an_sde_forecast_uses_the_fitted_diffusion():
    result = empdyn.fit({"x": "-a*x"}, reverting_data(), diffusion={"x": "s"})
    bands, (rate, noise) = forecast(result, 4, paths=4000).bands, result.model.values()
    exact = 1.96 * noise * np.sqrt((1 - np.exp(-2 * rate * (bands["time"] - bands["time"][0]))) / (2 * rate))
    np.testing.assert_allclose((bands["upper"] - bands["lower"]) / 2, exact, rtol=0.07, atol=1e-6)


def test_scenarios_change_constants_and_states(growth):
    scenarios = {
        "halved": {"parameters": {"K": "K/2"}},
        "set": {"parameters": {"K": 70}},
        "gone": {"initial": {"N": 0}},
    }
    found = forecast(growth, 30, scenarios=scenarios)
    ends = ["lower", "median", "upper"]
    assert list(last(found, "halved")[ends]) == pytest.approx(list(last(found)[ends] / 2), rel=1e-4)
    assert list(last(found, "set")[ends]) == pytest.approx([70] * 3, rel=1e-4)
    assert last(found, "gone")["upper"] == 0


@pytest.mark.parametrize(
    ("inputs", "level"),
    [
        (None, 4),
        ({"u": 0.5}, 2),
        (0.5, 2),
        ({"u": {25: 0, 30: 2}}, 8),
        ({"u": "2*step(t - 30)"}, 8),
        ({"u": lambda t: 3.0}, 12),
        ({"u": [0.25] * 300}, 1),
        (pd.DataFrame({"t": [20, 50], "u": [0.25, 0.25]}), 1),
    ],
)
def test_future_inputs(driven, inputs, level):
    found = forecast(driven, until=50, inputs=inputs, paths=20)
    assert last(found)["median"] == pytest.approx(level, rel=0.01)
    assert any("holds u" in finding.message for finding in found.findings) == (inputs is None)


def test_a_driven_simulation_reaches_the_last_row(driven):
    comparison = empdyn.compare_with_data(driven)
    assert comparison.bands["time"].iloc[-1] == TIMES[-1] and comparison.bands["median"].notna().all()
    assert comparison.scores["rmse"][0] == pytest.approx(0.02, rel=0.15)
    assert comparison.scores["coverage"][0] == pytest.approx(0.95, abs=0.04)


def test_a_map_takes_its_first_step_with_the_last_known_input():
    inputs = np.resize([0.0, 0, 0, 1, 1, 1, 1], 60)
    data = observed(law({"x": "0.5*x + u"}, "map", {"x": "1e-4"}, inputs=("u",)), 0, np.arange(60), inputs=inputs)
    result = empdyn.fit({"x": "a*x + b*u"}, data, inputs="u", kind="map")
    path = forecast(result, 3, inputs=[10, 20, 30]).bands["median"].to_numpy()
    np.testing.assert_allclose(path[1:] - 0.5 * path[:-1], [inputs[-1], 10, 20], atol=0.01)


def test_a_blow_up_is_reported_with_its_time():
    times = np.linspace(0, 0.8, 60)
    data = pd.DataFrame({"t": times, "x": (1 + 0.001 * np.random.default_rng(0).standard_normal(60)) / (1 - times)})
    found = validate(empdyn.discover(data, kind="ode", forecast={"until": 2}))
    assert found.forecast.outcomes["message"][0] == "Diverges near t = 1."
    assert any(finding.severity == "warning" and "Diverges near t = 1" in finding.message for finding in found.findings)
    bands = found.forecast.bands
    assert bands.query("time < 0.95")["upper"].notna().all() and bands.query("time > 1.02")["median"].isna().all()


def test_a_loaded_result_forecasts_the_same_at_any_thread_count(growth, tmp_path):
    empdyn.save(growth, tmp_path / "results.json")
    loaded = empdyn.load(tmp_path / "results.json")
    pd.testing.assert_frame_equal(forecast(loaded, 5, threads=1).bands, forecast(growth, 5, threads=2).bands)


def test_dates():
    data = logistic_data().assign(t=pd.date_range("2020-01-01", periods=40, freq="MS"))
    bands = forecast(empdyn.fit(LOGISTIC, data, kind="ode"), until="2024-03-01", paths=10).bands
    assert list(bands["date"]) == list(pd.date_range("2023-04-01", "2024-03-01", freq="MS"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": -1}, "forecast.horizon"),
        ({"until": 3}, "not after the last row"),
        ({"until": "2030-01-01"}, "no dates"),
        ({"horizon": 1, "until": 30}, "not both"),
        ({"horizon": 1e9, "step": 1e-3}, "fewer paths or times"),
        ({"parameters": {"k": 1}}, 'Did you mean "K"'),
        ({"parameters": {"K": "2*Q"}}, "Q"),
        ({"inputs": {"u": 1}}, "no input of the law"),
        ({"scenarios": {"baseline": {}}}, "another name"),
        ({"scenarios": {"a": 3}}, "scenarios"),
    ],
)
def test_bad_settings_are_named(growth, settings, message):
    with pytest.raises(EmpdynError, match=message):
        forecast(growth, **settings)
