import numpy as np
import pandas as pd
import pytest
from regression.known_maps import driven, fit, record

import empdyn
from empdyn.spec.analysis import analysis_from


def decay(rows=60):
    times = np.linspace(0, 5, rows)
    return pd.DataFrame(
        {"t": times, "x": 10 * np.exp(-0.5 * times) + 0.05 * np.random.default_rng(0).normal(size=rows)}
    )


def test_the_panel_of_a_right_map():
    result = fit({"x": "a*x + b*lag(x, 1)"}, record("ar2"))
    examination = empdyn.examine(result)
    (panel,), residuals = examination.panels, result.residuals[2:, 0]
    assert panel.tests.passed.all() and not examination.findings
    assert list(panel.sequence.residual) == list(residuals) and list(panel.quantiles.observed) == sorted(residuals)
    assert (panel.histogram.density * (panel.histogram.right - panel.histogram.left)).sum() == pytest.approx(1)
    assert panel.autocorrelation.correlation[0] == pytest.approx(
        np.corrcoef(residuals[1:], residuals[:-1])[0, 1], abs=0.01
    )
    assert panel.quantiles.observed.between(panel.quantiles.lower, panel.quantiles.upper).mean() > 0.8


def test_a_missing_lag_fails_with_advice():
    (finding,) = empdyn.examine(fit({"x": "a*x"}, record("ar2"))).findings
    assert finding.severity == "warning" and "Ljung–Box" in finding.message and "max_lag" in finding.message


def test_the_noise_of_a_map_grows_with_its_prediction():
    examination = empdyn.examine(fit({"x": "x*exp(r*(1 - x/K))"}, record("ricker", 500)))
    (noise,) = examination.diffusions
    assert noise.forms.set_index("form").bic.idxmin() == "symbolic" and noise.ratio == pytest.approx(1, abs=0.05)
    assert list(noise.points.fitted) == pytest.approx(list(noise.points.model), rel=0.1)
    assert examination.gls.comparison.gls_error[0] < examination.gls.comparison.ols_error[0]


def test_an_sde_has_its_diffusion_estimated_from_increments():
    path, shocks = [1.0], np.random.default_rng(0).normal(size=2999) * 0.1
    for shock in shocks:
        path.append(path[-1] + (1 - path[-1]) * 0.01 + 0.5 * path[-1] * shock)
    data = pd.DataFrame({"t": np.arange(3000) * 0.01, "x": path})
    result = empdyn.fit({"x": "a - b*x"}, data, diffusion={"x": "s*x"}, likelihood="euler")
    examination = empdyn.examine(result)
    points = examination.diffusions[0].points
    assert list(points.fitted) == pytest.approx(list(0.5 * points.level), rel=0.08)
    assert points.model.between(points.lower, points.upper).mean() >= 0.8
    assert list(examination.gls.comparison.gls) == pytest.approx(list(result.parameters.estimate[["a", "b"]]), rel=0.05)


def test_measurement_noise_explains_a_larger_plain_estimate():
    shocks, errors = np.random.default_rng(0).normal(size=(2, 500))
    data = driven(0.95, shocks)
    examination = empdyn.examine(fit({"x": "a*x"}, data.assign(x=data.x + errors)))
    assert examination.diffusions[0].ratio > 1.3 and "measurement noise" in examination.findings[-1].message


def test_an_ode_gets_gls_only_on_request():
    result = empdyn.fit({"x": "-k*x"}, decay(), kind="ode")
    plain = empdyn.examine(result)
    assert plain.panels[0].tests.passed.all() and plain.gls is None and not plain.diffusions
    asked = empdyn.examine(result, analysis_from({"residuals": {"gls": True}}))
    assert asked.gls.comparison.gls[0] == pytest.approx(0.5, rel=0.05)


def test_the_classical_route_keeps_its_own_gls_through_a_file(tmp_path):
    result = empdyn.fit({"x": "-k*x"}, decay(), against="derivative")
    empdyn.save(result, tmp_path / "results.json")
    examination = empdyn.examine(empdyn.load(tmp_path / "results.json"))
    assert list(examination.gls.history.deviance) == pytest.approx(list(result.tables["gls_history"].deviance))
    assert all(finding.severity == "info" for finding in examination.findings)


def test_a_few_rows_give_remarks_and_no_failure():
    examination = empdyn.examine(fit({"x": "a*x"}, record("ar2", 7)))
    assert examination.panels[0].tests.passed.isna().all() and examination.gls is None
    assert [finding.severity for finding in examination.findings] == ["info", "info"]
