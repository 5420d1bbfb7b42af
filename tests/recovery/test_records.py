"""The catalogues, the simulator and the scorer."""

import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from empdyn.errors import EmpdynError
from empdyn.recovery.catalogue import System, catalogue
from empdyn.recovery.data import generate
from empdyn.recovery.files import built_in
from empdyn.recovery.methods import model_of
from empdyn.recovery.scoring import score

LOGISTIC = System(
    equations={"x": "r*x*(1 - x/K)"}, constants={"r": 1, "K": 10}, start={"x": 0.5}, second_start={"x": 20}, duration=8
)
REVERTING = System(kind="sde", equations={"x": "-x"}, diffusion={"x": "0.5"}, start={"x": 0}, step=0.1, rows=20_000)


@pytest.mark.parametrize("name", ["tuning", "held-out"])
def test_each_half_spans_the_fields_and_every_law_passes_against_itself(name):
    systems = catalogue(name)
    assert len(systems) >= 22
    assert {each.field for each in systems.values()} == {
        "ecology",
        "chemistry",
        "mechanics",
        "epidemiology",
        "economics",
    }
    assert {len(each.equations) for each in systems.values()} == {1, 2, 3, 4}
    for label, system in systems.items():
        data = generate(system, seed=1)
        measures = score(data, data.truth)
        assert measures["exact"] and measures["reconstruction"] and measures["generalization"], label


def test_the_halves_share_no_law():
    tuning, held_out = ({repr(each.equations) for each in catalogue(name).values()} for name in ("tuning", "held-out"))
    assert not tuning & held_out


@pytest.mark.parametrize("name", built_in("systems"))
def test_every_catalogue_is_valid(name):
    assert catalogue(name)


def test_a_record_agrees_with_another_integrator():
    data = generate(catalogue("tuning")["rigid-body"], seed=3)
    a, b, c = (data.truth.constants[name] for name in "abc")
    times, values = data.frame.t, data.frame[data.states].to_numpy()
    rates = lambda t, x: [-a * x[1] * x[2], b * x[0] * x[2], -c * x[0] * x[1]]  # noqa: E731
    reference = solve_ivp(rates, (0, 20), values[0], t_eval=times.clip(upper=20), rtol=1e-11, atol=1e-13)
    np.testing.assert_allclose(values, reference.y.T, atol=1e-8)


def test_the_seed_fixes_the_record_and_the_conditions_leave_the_law_alone():
    system = catalogue("tuning")["solow"]
    first, again, other = (generate(system, seed, noise=0.05) for seed in (0, 0, 1))
    assert first.frame.equals(again.frame)
    assert first.truth.constants != other.truth.constants
    thinned = generate(system, 0, noise=0.05, drop=0.5)
    assert len(thinned.frame) == 75 and len(thinned.complete) == 150
    assert len(thinned.frame.merge(first.frame)) == 75


@pytest.mark.parametrize("model", ["proportional", "additive", "pooled", "absolute", "log"])
def test_noise_has_the_stated_size(model):
    data = generate(catalogue("chaos")["lorenz"], noise=0.1, noise_model=model, rows=4000)
    noisy, clean = data.frame[data.states].to_numpy(), data.clean[data.states].to_numpy()
    scale = {"additive": clean.std(axis=0), "pooled": clean.std(), "absolute": 1}.get(model, clean)
    errors = np.log(noisy / clean) if model == "log" else (noisy - clean) / scale
    np.testing.assert_allclose(errors.std(axis=0), 0.1, rtol=0.05)


def test_a_law_that_fits_the_record_can_fail_from_the_second_start():
    data = generate(LOGISTIC)
    measures = score(data, model_of(data, {"x": "2.5*sin(0.31416*x)"}))
    assert (measures["reconstruction"], measures["generalization"], measures["exact"]) == (True, False, False)


def test_r_squared_is_no_squared_correlation():
    data = generate(LOGISTIC)
    measures = score(data, model_of(data, {"x": "3*x*(1 - x/10)"}))
    assert measures["exact"] and measures["coefficient_error"] == pytest.approx(2)
    assert measures["drift_r2"] < 0


def test_a_blow_up_is_a_miss():
    data = generate(LOGISTIC)
    assert score(data, model_of(data, {"x": "x^2"}))["reconstruction"] is False


def test_a_map_does_not_pass_for_an_ode():
    data = generate(LOGISTIC)
    measures = score(data, model_of(data, {"x": "x*(1 - x/10)"}, kind="map"))
    assert not (measures["exact"] or measures["right_kind"] or measures["reconstruction"])


def test_an_sde_has_its_stationary_spread_and_is_scored_on_both_parts():
    data = generate(REVERTING)
    assert data.frame.x.var() == pytest.approx(0.125, rel=0.1)
    measures = score(data, model_of(data, {"x": "-1.1*x"}, "sde", {"x": "0.4 + 0.01*x"}))
    assert measures["exact"] and not measures["exact_diffusion"]
    assert measures["diffusion_rmse"] == pytest.approx(0.1, rel=0.01)
    assert score(data, model_of(data, {"x": "0"}, "sde", {"x": "0.5"}))["empty"]


def test_a_map_with_a_lag_is_scored_on_the_lag():
    system = System(kind="map", equations={"x": "1 - 1.4*x^2 + 0.3*lag(x, 1)"}, start={"x": 0.1})
    data = generate(system)
    np.testing.assert_allclose(data.rates[1:-1, 0], data.frame.x[2:])
    assert score(data, model_of(data, {"x": "1 - 1.39*x^2 + 0.31*lag(x, 1)"}, "map"))["exact"]
    assert not score(data, model_of(data, {"x": "1 - 1.4*x^2 + 0.3*lag(x, 2)"}, "map"))["exact"]


def test_a_list_in_odebench_format_follows_its_protocol(tmp_path):
    (tmp_path / "list.json").write_text(json.dumps([{"id": 7, "rhs": ["-0.5*x_0"], "init": [[2.0], [-1.0]]}]))
    data = generate(catalogue(tmp_path / "list.json")["7"])
    np.testing.assert_allclose(data.frame.t, np.linspace(0, 10, 150))
    np.testing.assert_allclose(data.frame.x_0, 2 * np.exp(-0.5 * data.frame.t), rtol=1e-8)
    assert list(data.second_start) == [-1]


def test_odebench_loads_whole(shared_data):
    assert len(catalogue(shared_data / "odebench.json")) == 63


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: {equations: {x: -k*x}, start: {x: 1}}", '"k" has no value'),
        ("a: {equations: {x: -x}, start: {y: 1}}", "one value for each of x"),
        ("a: {equations: {x: -x}, start: {x: 1}, durations: 3}", "a.durations: there is no such key"),
        ("a: {equations: {x: -x *}, start: {x: 1}}", "Cannot read the formula"),
        ("a: {equations: {x: -x}, diffusion: {x: 1}, start: {x: 1}}", "kind: sde"),
        ("a: {equations: {x: -x}, start: {x: 1}, rows: 1e12}", "a.rows"),
        ("a: [", "Cannot read bad.yml"),
        ("", "bad.yml"),
    ],
)
def test_a_bad_catalogue_gets_a_message_that_names_the_fault(tmp_path, text, message):
    (tmp_path / "bad.yml").write_text(text)
    with pytest.raises(EmpdynError, match=message):
        catalogue(tmp_path / "bad.yml")
