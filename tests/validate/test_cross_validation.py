from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from validate.laws import LOGISTIC, autoregressive_data, law, logistic_data, observed, predation_data, reverting_data

import empdyn
from empdyn import EmpdynError, cross_validate
from empdyn.errors import FitError
from empdyn.validate import cross_validation
from empdyn.validate.scores import r_squared

DERIVATIVES = ("tvr", "savitzky_golay", "spline", "finite_difference", "spectral")
CASES = {
    "ode": (LOGISTIC, logistic_data, {"kind": "ode"}),
    "sde": ({"x": "-a*x"}, reverting_data, {"diffusion": {"x": "s"}}),
    "map": ({"x": "a*x + b*lag(x, 1)"}, autoregressive_data, {"kind": "map"}),
    **{name: (LOGISTIC, logistic_data, {"against": "derivative", "derivative": name}) for name in DERIVATIVES},
}
FORECASTS = ["model", "persistence", "autoregression"]


def fitted(case, change=lambda data: data):
    equations, data, settings = CASES[case]
    return empdyn.fit(equations, change(data()), errors="additive", **settings)


def spoiled(data):
    """Other states in the second of two test windows of five rows, and no change before it."""
    state = data.columns[1]
    data.loc[len(data) - 5 :, state] += 0.3 * data[state].std() * np.array([1, -1, 2, 1, 3])
    return data


@pytest.mark.parametrize("case", CASES)
def test_no_leak_from_the_test_window_or_the_full_fit(case):
    results = fitted(case), fitted(case, spoiled)
    assert results[0].model.constants != results[1].model.constants
    one, other = (cross_validate(result, folds=2, horizon=5) for result in results)
    assert one.failures == 0
    pd.testing.assert_frame_equal(one.constants, other.constants, check_exact=True)
    both = one.predictions.merge(other.predictions, on=["fold", "time"], suffixes=("", "_spoiled"))
    assert len(both) >= 7
    np.testing.assert_array_equal(both[FORECASTS], both[[name + "_spoiled" for name in FORECASTS]])


def test_derivatives_taken_once_do_leak_and_say_so():
    options = {"folds": 2, "horizon": 5, "refit_derivative": False}
    one, other = cross_validate(fitted("spline"), **options), cross_validate(fitted("spline", spoiled), **options)
    assert one.constants["r"][2] != other.constants["r"][2]
    assert "leak" in one.note


@pytest.fixture
def trained(monkeypatch):
    """The series that each refit is given."""
    seen, refit = [], cross_validation.refit

    def spy(result, series, warm):
        assert not warm
        seen.append(series)
        return refit(result, series, warm)

    monkeypatch.setattr(cross_validation, "refit", spy)
    return seen


def test_rolling_windows_tile_the_end_and_train_before_with_their_own_weights(trained):
    data = logistic_data().assign(w=np.tile([1.0, 2.0], 20))
    result = empdyn.fit(LOGISTIC, data, kind="ode", weights="w")
    found = cross_validate(result, scheme="sliding", folds=3, horizon=4, window=24, gap=2, threads=1)
    np.testing.assert_array_equal(found.predictions["time"], data["t"][28:])
    assert list(found.by_horizon["horizon"]) == [3, 4, 5, 6]
    for series, first in zip(trained, (2, 6, 10), strict=True):
        np.testing.assert_array_equal(
            np.column_stack([series.times, series.weights]), data[["t", "w"]][first : first + 24]
        )
    with pytest.raises(EmpdynError, match="fewer folds"):
        cross_validate(result, folds=5, horizon=10)


@pytest.mark.parametrize("case", ["ode", "sde", "map", "spline"])
def test_blocks_test_every_row_once(case, trained):
    result = fitted(case, lambda data: logistic_data(rows=50) if "N" in data else data[:50])
    found = cross_validate(result, scheme="blocks", folds=3, threads=1)
    np.testing.assert_array_equal(found.predictions["time"], result.series.times)
    seen = np.concatenate([series.times[np.isfinite(series.values[:, 0])] for series in trained])
    np.testing.assert_array_equal(np.sort(seen), np.repeat(result.series.times, 2))
    assert found.failures == 0 and found.predictions[FORECASTS].notna().all().all()
    assert found.r_squared > (0.9 if result.model.kind == "ode" else -0.5)


def test_r_squared_is_a_ratio_of_sums_against_the_training_mean():
    data = logistic_data()
    found = cross_validate(fitted("ode"), folds=4, horizon=1)
    assert np.isfinite(found.folds["r_squared"]).all()
    table = found.predictions.assign(mean=[data["N"][:row].mean() for row in range(36, 40)])
    errors, spread = (((table["observed"] - table[name]) ** 2).sum() for name in ("model", "mean"))
    assert found.r_squared == pytest.approx(1 - errors / spread, abs=1e-12)
    assert r_squared(table, "mean") == 0
    np.testing.assert_array_equal(table["persistence"], data["N"][35:39])


def test_a_failed_fold_never_vanishes(monkeypatch):
    result, refit = fitted("ode"), cross_validation.refit

    def fragile(result, series, warm):
        if len(series) == 24:
            raise FitError("No constants were found.")
        return refit(result, series, warm)

    monkeypatch.setattr(cross_validation, "refit", fragile)
    found = cross_validate(result)
    assert list(found.folds["status"]) == ["ok", "failed", "ok", "ok", "ok"]
    assert found.failures == 1 and np.isnan(found.r_squared) and np.isnan(found.scores["rmse"][0])
    assert found.successful["r_squared"][0] > 0.9
    assert "No constants were found." in found.findings[0].message


def test_the_autoregression_is_a_fair_rival_and_errors_grow_with_the_horizon():
    result = fitted("map", lambda _: autoregressive_data(rows=1000))
    errors = cross_validate(result, horizon=40).restarted.set_index("horizon")
    assert errors["model"][1] == pytest.approx(0.3, rel=0.2) and errors["model"][5] > 1.5 * errors["model"][1]
    np.testing.assert_allclose(errors["autoregression"][:10], errors["model"][:10], rtol=0.1)


def test_a_wrong_law_is_told_that_it_loses():
    result = empdyn.fit(
        {"x": "a - b*x"}, observed(law({"x": "-x"}, order=2), [1, 0], np.arange(0, 30, 0.3), 0.02), kind="ode"
    )
    assert "forecast_skill" in [finding.code for finding in cross_validate(result).findings]


def test_the_search_can_be_repeated_in_each_fold():
    result = empdyn.discover(predation_data(), kind="ode")
    assert "chosen on all rows" in cross_validate(result, folds=1).note
    wrong = replace(result, model=law({"x": "a*x", "y": "b*y"}, constants={"a": 0.1, "b": 0.1}))
    found = cross_validate(wrong, folds=2, repeat_search=True)
    assert found.searched and found.r_squared > 0.99 and not found.folds["same_form"].any()
