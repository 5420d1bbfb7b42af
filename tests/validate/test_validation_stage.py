import numpy as np
import pandas as pd
import pytest
from validate.laws import LOGISTIC, law, logistic_data, observed

import empdyn
from empdyn.base.measurement import Measurement
from empdyn.spec.analysis import analysis_from
from empdyn.validate.validation import validate

TIMES = np.arange(0, 20, 0.2)


def runs():
    frames = (
        observed(law(LOGISTIC, constants={"r": 1, "K": size}), 5, np.linspace(0, 10, rows), 1.0, size).assign(run=size)
        for size, rows in ((50, 20), (200, 35))
    )
    return empdyn.fit(LOGISTIC, pd.concat(frames), group="run", by_run="K", kind="ode")


def delayed():
    data = observed(law({"x": "x*(1 - lag(x, 2))"}), 0.5, TIMES, 0.02)
    return empdyn.fit({"x": "r*x*(1 - lag(x, tau))"}, data, kind="ode", start={"tau": 2, "r": 1})


def second_order():
    data = observed(law({"a": "-4*sin(a) - 0.2*a'"}, order=2), [2, 0], TIMES / 2, 0.02)
    return empdyn.fit({"a": "-g*sin(a) - c*a'"}, data, order=2, kind="ode")


def unobserved():
    equations = {"S": "-b*S*I", "I": "b*S*I - g*I"}
    data = observed(law(equations, constants={"b": 1.5, "g": 0.4}), [0.99, 0.01], TIMES, 0.01).drop(columns="S")
    return empdyn.fit(equations, data, initial={"S": 0.99}, kind="ode")


def counts():
    truth = law({"n": "8*n*exp(-n/40)"}, "map", scatter={"n": Measurement("poisson")})
    return empdyn.fit({"n": "r*n*exp(-n/k)"}, truth.simulate(20, range(100), seed=1), kind="map", errors="poisson")


def white_noise():
    return empdyn.discover(pd.DataFrame({"t": TIMES, "x": np.random.default_rng(0).standard_normal(100)}))


@pytest.mark.parametrize("fitted", [runs, delayed, second_order, unobserved, counts, white_noise])
def test_every_model_goes_through_the_whole_stage(fitted):
    found = validate(fitted(), analysis_from({"validation": {"folds": 2, "bootstrap": 3}, "forecast": True}))
    assert found.cross_validation.failures == found.bootstrap.failures == found.comparison.failed == 0
    assert found.cross_validation.r_squared > (-0.2 if fitted in (counts, white_noise) else 0.95)
    assert found.comparison.scores["coverage"].min() > 0.88
    bands = found.forecast.bands
    assert ((bands["lower"] <= bands["median"]) & (bands["median"] <= bands["upper"])).all()
    assert not [finding for finding in found.findings if finding.severity == "warning"]


def test_the_keys_of_the_analysis_file_reach_each_tool(tmp_path):
    result = empdyn.fit(LOGISTIC, logistic_data(), kind="ode")
    pd.DataFrame({"K": [90.0, 100.0, 110.0]}).to_csv(tmp_path / "draws.csv", index=False)
    settings = {
        "folds": 0,
        "paths": 30,
        "level": 0.5,
        "finite_step": 0.01,
        "within": {"N": [50, 150]},
        "sweep": {"r": [0.5, 1]},
        "sweep_points": 3,
        "draws": str(tmp_path / "draws.csv"),
        "expect": {"fixed_points": 2},
    }
    found = validate(result, analysis_from({"validation": settings}))
    assert found.cross_validation is found.bootstrap is found.forecast is None
    assert (found.comparison.paths, found.sensitivity.step) == (30, 0.01)
    assert found.comparison.scores["coverage"][0] == pytest.approx(0.5, abs=0.2)
    assert list(found.sweeps[0].values["roots"]) == [1, 1, 1]
    assert list(found.draw_sweeps[0].branches.iloc[0][["lower", "median", "upper"]]) == pytest.approx([95, 100, 105])
    assert [finding.code for finding in found.findings if finding.severity == "warning"] == ["expectation"]


def test_bands_hold_for_exact_data_and_for_constants_that_only_act_together():
    exact = empdyn.fit(LOGISTIC, law(LOGISTIC, constants={"r": 0.8, "K": 100}).simulate(5, TIMES), kind="ode")
    assert empdyn.compare_with_data(exact).scores["coverage"][0] > 0.9
    result = empdyn.fit({"N": "a*b*N*(1 - N/K)"}, logistic_data(), kind="ode")
    found = empdyn.compare_with_data(result)
    assert found.scores["r_squared"][0] > 0.99 and "do not determine a, b" in found.findings[0].message
    assert empdyn.recovery_test(result, replicates=1).verdict == "not identifiable"


def test_tools_that_need_data_refuse_a_bare_model():
    for name in ("forecast", "cross_validate", "bootstrap", "compare_with_data", "sensitivities", "recovery_test"):
        with pytest.raises(empdyn.EmpdynError, match="not a Model"):
            getattr(empdyn, name)(law({"x": "-x"}))


def test_a_long_record_is_cut_and_says_so():
    found = validate(runs(), analysis_from({"validation": {"max_rows": 15, "folds": 2}}))
    assert found.comparison.bands["time"].nunique() == 15
    assert "15 of the 55 rows" in found.cross_validation.note
    assert any("first 15 of 55 rows" in finding.message for finding in found.findings)
