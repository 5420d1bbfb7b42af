"""Recovery, invariance and the options of the search."""

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from ode.made_by_scipy import codes, lotka_volterra, predation, record, terms
from pytest import approx
from scipy.integrate import solve_ivp

import empdyn
from empdyn.base.parser import parse
from empdyn.discovery.description import law_length
from empdyn.discovery.ode.rounds import Rounds
from empdyn.discovery.terms import expanded


def discover(data, **search):
    return empdyn.discover(data, kind="ode", search=search)


def lorenz(t, s):
    return 10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]


@pytest.fixture(scope="module")
def plain():
    return discover(lotka_volterra(noise=0.03))


@pytest.mark.parametrize("digits", [15, 3])
def test_lorenz_from_raw_columns(digits):
    result = empdyn.discover(record(lorenz, [1, 1, 1], 0.005 * np.arange(5000), "xyz", noise=0).round(digits))
    assert terms(result, "x") == approx({"x": -10, "y": 10}, rel=1e-4)
    assert terms(result, "y") == approx({"x": 28, "y": -1, "x*z": -1}, rel=1e-4)
    assert terms(result, "z") == approx({"x*y": 1, "z": -8 / 3}, rel=1e-4)


@settings(max_examples=8)
@given(st.tuples(*[st.integers(-8, 8)] * 3), st.booleans())
def test_units_and_column_order_change_nothing(plain, exponents, swap):
    a, b, c = (10.0**exponent for exponent in exponents)
    data = lotka_volterra(noise=0.03)
    data = data.assign(x=data.x * a, y=data.y * b, t=data.t * c)
    result = discover(data[["y", "t", "x"]] if swap else data)
    for state in "xy":
        scales = {state: c, "x*y": c * (b if state == "x" else a)}
        assert {term: value * scales[term] for term, value in terms(result, state).items()} == approx(
            terms(plain, state), rel=1e-3
        )


def test_a_form_outside_the_library_is_evolved():
    def rate(t, x):
        return 1.2 * np.exp(-((x - 2) ** 2)) + 0.3

    data = record(rate, [0.05], np.linspace(0, 12, 150), "x", noise=0)
    law = discover(data).model.equations["x"]
    grid = np.linspace(-2, 9, 23)
    assert [float(law.subs("x", x)) for x in grid] == approx(rate(0, grid), rel=1e-3)
    without = discover(data, iterations=0)
    assert {"misfit", "slight_misfit"} & codes(without)
    assert without.fitted[:, 0] == approx(data.x, abs=0.3)


def test_a_constant_state_seen_through_noise_has_no_law():
    data = pd.DataFrame({"t": np.arange(100), "x": np.random.default_rng(0).normal(5, 1, 100)})
    result = discover(data)
    assert result.model.equations == {"x": 0}
    assert "nothing_found" in codes(result)


def test_the_evidence(plain):
    assert plain.front.selected.sum() == 1
    assert plain.front.complexity.is_monotonic_increasing
    assert plain.front.mdl.idxmin() == plain.front.selected.idxmax()
    assert list(plain.tables["support"].term) == ["x", "x*y", "y", "x*y"]
    assert (plain.tables["support"].excess > 100).all()
    assert not plain.rivals


def test_a_narrow_record_has_rivals_and_an_experiment():
    result = discover(record(lambda t, n: n * (1 - n / 100), [70], np.linspace(0, 4, 40), "N", noise=0.02))
    assert "rivals" in codes(result)
    rival = result.rivals[0]
    assert not 70 < rival.experiment["N"] < 100
    assert rival.separation > 0


def test_required_and_forbidden_terms():
    result = discover(lotka_volterra(), required={"x": ["y^2"]}, forbidden={"y": ["x*y"]}, degree=3)
    assert "y**2" in terms(result, "x")
    assert "x*y" not in terms(result, "y")


def test_signs_are_obeyed():
    result = discover(lotka_volterra(), signs={"x": {"x*y": "positive"}}, degree=2)
    assert terms(result, "x").get("x*y", 0) >= 0


def test_operators_and_custom_operators():
    data = record(lambda t, x: -2 * np.arctan(3 * x), [4], np.linspace(0, 2.2, 80), "x", noise=0.002)
    assert discover(data, operators=[]).model.equations["x"].is_polynomial()
    law = discover(data, operators=[], custom_operators=["bend(u) = atan(k*u)"]).model.equations["x"]
    assert law.func == sympy.Mul and law.has(sympy.atan)
    assert float(law.subs("x", 1)) == approx(-2 * np.arctan(3), rel=0.01)


def test_limits_on_size_and_the_choice_by_hand(plain):
    assert all(len(terms(discover(lotka_volterra(), max_terms=1, degree=2), state)) <= 1 for state in "xy")
    first = discover(lotka_volterra(noise=0.03), select=0)
    assert first.front.complexity[0] < plain.front.complexity[plain.front.selected].item()
    assert len(first.parameters) == first.front.constants[0]
    assert first.front.selected[0]


def test_a_time_limit_returns_the_best_so_far():
    result = discover(lotka_volterra(), time_limit=1e-9)
    assert "stopped" in codes(result)
    assert set(result.model.equations) == {"x", "y"}


def test_ctrl_c_returns_the_best_so_far_and_a_checkpoint_resumes(tmp_path, monkeypatch, plain):
    def interrupt(*_):
        raise KeyboardInterrupt

    data, checkpoint = lotka_volterra(noise=0.03), str(tmp_path / "search.json")
    monkeypatch.setattr(Rounds, "calibrate", interrupt)
    assert "stopped" in codes(discover(data, checkpoint=checkpoint))
    monkeypatch.setattr(Rounds, "begin", interrupt)
    assert terms(discover(data, checkpoint=checkpoint), "x") == approx(terms(plain, "x"), rel=1e-3)


def test_a_checkpoint_never_replaces_another_file(tmp_path):
    (path := tmp_path / "notes.json").write_text("{}")
    with pytest.raises(empdyn.EmpdynError, match="no checkpoint"):
        discover(lotka_volterra(), checkpoint=str(path))
    assert path.read_text() == "{}"


def test_a_long_record_is_sampled_for_the_search_and_fitted_whole():
    result = discover(lotka_volterra(rows=20_000, noise=0.05))
    assert terms(result, "x") == approx({"x": 1, "x*y": -0.5}, rel=0.005)
    assert "sampled" in codes(result)
    assert result.observations == 40_000


def test_a_precise_constant_is_recognised():
    result = discover(record(lambda t, x: -np.pi * x, [1], np.linspace(0, 2, 100), "x", noise=1e-5))
    assert any(finding.code == "constant" and "π" in finding.message for finding in result.findings)


def test_a_cycle_sampled_only_five_times():
    def fast(t, s):
        return 10 * (s[1] - s[0]), s[0] * (90 - s[2]) - s[1], s[0] * s[1] - 3 * s[2]

    result = discover(record(fast, [5, 5, 80], 0.07 * np.arange(150), "xyz", noise=0.03))
    assert terms(result, "z") == approx({"x*y": 1, "z": -3}, rel=0.03)


def test_the_errors_of_a_coarse_solver_earn_no_term():
    times = 0.1 * np.arange(200)
    x, y = solve_ivp(predation, (0, 20), [2, 1], t_eval=times).y
    result = empdyn.discover(pd.DataFrame({"t": times, "x": x, "y": y}))
    assert terms(result, "x") == approx({"x": 1, "x*y": -0.5}, rel=0.02)
    assert terms(result, "y") == approx({"y": -0.75, "x*y": 0.25}, rel=0.02)


def test_a_further_term_never_shortens_a_law_of_like_equations():
    names = [f"x{i}" for i in range(6)]
    texts = [f"8 - {names[i]} + {names[i - 1]}*{names[i - 5]} - {names[i - 1]}*{names[i - 2]}" for i in range(6)]

    def length(formulas):
        return law_length([expanded(parse(text, names)) for text in formulas], names, 6)

    assert length([*texts[:2], texts[2] + " - 0.1*x5*x4", *texts[3:]]) > length(texts)
