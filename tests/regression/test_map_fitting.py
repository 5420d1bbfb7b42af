import numpy as np
import pandas as pd
import pytest
from regression.known_maps import codes, covers, discover, driven, fit, iterated, record
from scipy import stats

import empdyn
from empdyn.discovery.estimate import refit
from empdyn.discovery.regression.table import stretches

AR2 = {"x": "a*x + b*lag(x, 1)"}
RICKER = {"x": "x*exp(r*(1 - x/K))"}


def test_a_linear_map_is_weighted_least_squares():
    data = record("ar2").assign(w=np.random.default_rng(1).uniform(0.5, 2, 300))
    x, roots = data.x.to_numpy(), np.sqrt(data.w.to_numpy()[2:])
    plain = np.linalg.lstsq(np.column_stack([x[1:-1], x[:-2]]) * roots[:, None], x[2:] * roots)[0]
    result = fit(AR2, data, weights="w", errors="additive", measurement_noise=False)
    assert list(result.parameters.estimate) == pytest.approx(plain, abs=1e-4)
    assert result.fitted[2:, 0] == pytest.approx(plain[0] * x[1:-1] + plain[1] * x[:-2], abs=1e-3)


def test_the_filter_agrees_with_the_dense_normal_likelihood():
    shocks, errors = np.random.default_rng(0).normal(size=(2, 150))
    data = driven(0.9, shocks)
    seen = data.x.to_numpy() + errors
    result = fit({"x": "a*x"}, data.assign(x=seen), measurement_noise=True, errors="additive")
    a, process = result.model.constants["a"], result.model.noise_laws["x"].value
    measured, rows = result.model.measurements["x"].floor, np.arange(150)
    response = np.tril(a ** np.abs(rows[:, None] - rows))[1:]
    spread = response * np.append(measured, np.full(149, process))
    dense = stats.multivariate_normal(response[:, 0] * seen[0], spread @ spread.T + measured**2 * np.eye(149))
    assert result.log_likelihood == pytest.approx(dense.logpdf(seen[1:]), abs=1e-6)


@pytest.mark.parametrize(
    ("equations", "name", "truth", "measurement"),
    [
        (AR2, "ar2", {"a": 1.2, "b": -0.5}, 0),
        (RICKER, "ricker", {"r": 2.8}, 0),
        ({"x": "r*x*(1 - x)"}, "logistic", {"r": 3.7}, 0.1),
    ],
)
def test_intervals_cover(equations, name, truth, measurement):
    tables = [fit(equations, record(name, 120, seed, measurement=measurement)).parameters for seed in range(30)]
    for constant, value in truth.items():
        assert sum(table.lower[constant] <= value <= table.upper[constant] for table in tables) >= 26
        scatter = np.std([table.estimate[constant] for table in tables])
        assert np.median([table.std_error[constant] for table in tables]) == pytest.approx(scatter, rel=0.4)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_automatic_starts_follow_the_units(scale):
    data = record("ricker", 100)
    result = fit(RICKER, data.assign(x=data.x * scale))
    assert covers(result, r=2.8, K=50 * scale) and result.model.scatter["x"].family in ("log", "proportional")


def test_automatic_starts_find_a_period():
    pushes = np.sin(np.arange(300) * np.pi / 6 + 1) + 0.3 * np.random.default_rng(0).normal(size=300)
    assert covers(fit({"x": "a*x + b*sin(2*pi*t/P + phase)"}, driven(0.6, pushes)), a=0.6, P=12)


def test_bounds_and_fixed_values():
    data = record("ricker", 100)
    bounded = fit(RICKER, data, bounds={"r": (0, 2.5)})
    assert bounded.parameters.estimate["r"] == 2.5 and "bound" in codes(bounded)
    fixed = fit(RICKER, data, fixed={"K": 50})
    assert list(fixed.parameters.loc["K", ["estimate", "std_error"]]) == [50, 0] and covers(fixed, r=2.8)
    assert covers(fit({"x": "a*x + b*lag(x, n)"}, record("ar2"), fixed={"n": 1}), a=1.2, b=-0.5)


def test_doubts_become_findings():
    data = record("ricker", 200)
    assert "unidentified" in codes(fit({"x": "a*b*x*exp(-k*x)"}, data))
    assert "misfit" in codes(fit({"x": "a + b*x"}, data))


def test_a_constant_by_run():
    random = np.random.default_rng(0)
    runs = [driven(memory, random.normal(size=200)).assign(run=name) for name, memory in (("a", 0.2), ("b", 0.9))]
    result = fit({"x": "m*x"}, pd.concat(runs), group="run", by_run=["m"])
    assert covers(result, **{"m[a]": 0.2, "m[b]": 0.9}) and result.observations == 398


def test_an_unobserved_state():
    rows = [(990.0, 10.0)]
    for _ in range(59):
        well, ill = rows[-1]
        rows.append((well - 0.5 * well * ill / 1000, 0.85 * ill + 0.5 * well * ill / 1000))
    ill = np.array(rows)[:, 1] * np.exp(0.03 * np.random.default_rng(0).normal(size=60))
    result = fit({"S": "S - b*S*I/1000", "I": "I + b*S*I/1000 - g*I"}, pd.DataFrame({"t": np.arange(60), "I": ill}))
    assert covers(result, b=0.5, g=0.15, **{"S(0)": 990})
    assert result.final_state[""] == pytest.approx(rows[-1], rel=0.1)


def test_proportions():
    random = np.random.default_rng(0)
    data = iterated(lambda x, _: random.binomial(200, 3.3 * x[-1] * (1 - x[-1])) / 200, 0.3, np.zeros(200))
    assert covers(fit({"x": "r*x*(1 - x)"}, data, errors="binomial", trials=200), r=3.3)


def test_hypotheses_of_different_lags_compare_in_any_units():
    hypotheses = {"short": {"x": "a*x"}, "long": {"x": "a*x + b*lag(x, 1) + c*lag(x, 6)"}}
    data = record("ar2")
    first, second = (
        fit(AR2, data.assign(x=data.x * scale), hypotheses=hypotheses).tables["hypotheses"] for scale in (1, 1e6)
    )
    assert list(first.hypothesis) == ["specified law", "long", "short"]
    assert list(second.excess) == pytest.approx(list(first.excess), abs=0.01)


@pytest.mark.parametrize("measurement", [0, 0.1])
@pytest.mark.parametrize("warm", [True, False])
def test_a_refit_keeps_the_form_and_the_estimator(measurement, warm):
    result = discover(record("logistic", measurement=measurement))
    again = refit(result, result.series, warm)
    assert again.estimator == result.estimator == ("filter" if measurement else "one_step")
    assert again.parameters.estimate.to_dict() == pytest.approx(result.parameters.estimate.to_dict(), rel=1e-4)
    assert refit(result, result.series.take(np.arange(300) < 150), warm).observations == 149


def test_the_fitted_noise_is_simulated():
    model = fit(RICKER, record("ricker"), errors="log").model
    steps = model.simulate({"x": 50}, [0, 1], paths=2000, seed=0).query("t == 1").x
    assert np.log(steps).std() == pytest.approx(0.1, rel=0.15)


@pytest.mark.parametrize(
    ("equations", "rows", "words"),
    [({"x": "a*lag(x, 1.5)"}, 50, "whole number"), ({"x": "a*log(-x^2)"}, 50, "No constants"), (AR2, 5, "more rows")],
)
def test_what_cannot_be_fitted_is_refused(equations, rows, words):
    with pytest.raises(empdyn.EmpdynError, match=words):
        fit(equations, record("ar2", rows))


def test_the_sample_of_a_long_record_has_the_rows_asked_for():
    assert stretches(1_000_000, 10_000).sum() == 10_000
    assert stretches(500, 10_000).all()
