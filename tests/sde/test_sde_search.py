import numpy as np
import pandas as pd
import pytest
import sympy

import empdyn
from empdyn.discovery.sde.rounds import Rounds

x, y = sympy.symbols("x y")


def terms(expression):
    return {term: float(value) for term, value in sympy.expand(expression).as_coefficients_dict().items() if value}


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.fixture(scope="module")
def double_well(path):
    return path({"x": "x - x^3"}, {"x": "0.7"}, [1], 6000, 0.1, noise=0.1)


@pytest.mark.parametrize("step", [0.01, 0.5])
def test_the_same_law_at_a_fine_step_and_a_coarse_one(relaxation, step):
    times = np.arange(0, 1000, step)
    result = empdyn.discover(pd.DataFrame({"t": times, "x": relaxation(times)}))
    assert result.model.kind == "sde"
    assert terms(result.model.equations["x"]) == pytest.approx({x: -1}, rel=0.12)
    assert float(result.model.diffusion["x"]) == pytest.approx(0.5, rel=0.05)
    assert {"ito", "kind", "equivalent"} <= set(codes(result))
    assert codes(result).count("roles") == 1


def test_a_double_well_under_measurement_noise(double_well):
    result = empdyn.discover(double_well)
    assert terms(result.model.equations["x"]) == pytest.approx({x: 1, x**3: -1}, rel=0.15)
    assert result.model.observation_noise == pytest.approx({"x": 0.1}, rel=0.1)
    assert result.front.selected.sum() == 1 and len(result.front) > 2
    assert (result.tables["support"].excess > 30).all()
    density = result.tables["stationary"].set_index("x").density
    assert density.loc[-0.1:0.1].max() < 0.6 * min(density.loc[:0].max(), density.loc[0:].max())
    moments = result.tables["moments"]
    assert (np.abs(moments.drift - moments.drift_model) < 4 * moments.drift_error).all()


@pytest.mark.parametrize(
    ("drift", "diffusion", "variance"),
    [
        ("2 - x", "0.5*sqrt(x)", {x: 0.25}),
        ("x - 0.5*x^2", "0.3*x", {x**2: 0.09}),
        ("-x", "sqrt(0.25 + 0.4*x^2)", {1: 0.25, x**2: 0.4}),
    ],
)
def test_noise_that_depends_on_the_state(path, drift, diffusion, variance):
    model = empdyn.discover(path({"x": drift}, {"x": diffusion}, [1], 6000, 0.05), kind="sde").model
    assert terms(model.diffusion["x"] ** 2) == pytest.approx(variance, rel=0.3)


def test_two_states_with_correlated_noise_whatever_the_threads(path):
    data = path({"x": "-x + 2*y", "y": "-2*x - y"}, {"x": "0.3", "y": "0.5"}, [0, 0], 3000, 0.2, correlation=0.6)
    one, two = (empdyn.discover(data, kind="sde", threads=threads).model for threads in (1, 2))
    assert terms(one.equations["y"]) == pytest.approx({x: -2, y: -1}, rel=0.15)
    assert one.noise_correlation.loc["x", "y"] == pytest.approx(0.6, abs=0.05)
    assert one.constants == two.constants


def test_a_second_order_law(path):
    data = path({"x": "-2*x - 0.5*x'"}, {"x": "0.5"}, [1, 0], 3000, 0.1, order=2, substeps=100)
    model = empdyn.discover(data, order=2).model
    assert terms(model.equations["x"]) == pytest.approx({x: -2, sympy.Symbol("x'"): -0.5}, rel=0.25)
    assert float(model.diffusion["x"]) == pytest.approx(0.5, rel=0.05)


def test_a_periodic_forcing(path):
    data = path({"x": "-x + sin(1.7*t)"}, {"x": "0.5"}, [0], 3000, 0.1)
    model = empdyn.discover(data, kind="sde").model
    (wave,) = {each.args[0] for each in model.equations["x"].atoms(sympy.sin, sympy.cos)}
    assert float(wave / sympy.Symbol("t")) == pytest.approx(1.7, rel=0.01)
    assert not empdyn.discover(data, kind="sde", search={"explicit_time": False}).model.equations["x"].has("t")


def test_rows_that_are_eulers_steps_are_not_corrected(path):
    data = path({"x": "x - x^3"}, {"x": "0.7"}, [1], 15_000, 0.05, substeps=1)
    assert empdyn.discover(data, kind="sde").estimator == "euler"
    assert empdyn.discover(data, kind="sde", likelihood="corrected").estimator == "transition"
    assert (
        empdyn.discover(path({"x": "x - x^3"}, {"x": "0.7"}, [1], 15_000, 0.05), kind="sde").estimator == "transition"
    )


def test_skewed_changes_are_samples_and_not_eulers_steps(path):
    for substeps, estimator in ((1, "euler"), (50, "transition")):
        data = path({"x": "x - 0.5*x^2"}, {"x": "0.3*x"}, [2], 15_000, 0.03, substeps=substeps)
        assert empdyn.fit({"x": "a*x - b*x^2"}, data, diffusion={"x": "s*x"}).estimator == estimator


def test_a_state_far_from_zero_relaxes_linearly(relaxation):
    times = 0.1 * np.arange(2000)
    model = empdyn.discover(pd.DataFrame({"t": times, "x": 293 + relaxation(times)}), kind="sde").model
    assert terms(model.equations["x"]) == pytest.approx({1: 293, x: -1}, rel=0.3)


def test_another_spelling_of_the_noise_is_no_rival(path):
    result = empdyn.discover(path({"x": "2 - x"}, {"x": "0.5*sqrt(x)"}, [2], 6000, 0.05), kind="sde")
    for rival in result.rivals:
        same = set(terms(rival.model.equations["x"])) == set(terms(result.model.equations["x"]))
        assert not (same and set(terms(rival.model.diffusion["x"] ** 2)) == {x})
    assert set(terms(result.model.diffusion["x"] ** 2)) == {x}


def test_a_law_without_drift_has_no_stationary_density(path):
    result = empdyn.discover(path({"x": "0"}, {"x": "0.02*x"}, [1], 2000, 1), kind="sde")
    assert result.model.equations["x"] == 0 and "stationary" not in result.tables


def test_the_form_owes_nothing_to_units_or_names(double_well):
    data = pd.DataFrame({"t": 3600 * double_well.t, "c1": 1e-5 * double_well.x})
    found = terms(empdyn.discover(data, kind="sde").model.equations["c1"])
    name = sympy.Symbol("c1")
    assert found == pytest.approx({name: 1 / 3600, name**3: -1e10 / 3600}, rel=0.15)


def test_the_rules_of_the_search_are_obeyed(double_well):
    rules = {"forbidden": {"x": ["x^3"]}, "coefficients": {"x": {"x": 1.0}}, "degree": 5}
    found = terms(empdyn.discover(double_well, kind="sde", search=rules).model.equations["x"])
    assert found[x] == 1 and x**3 not in found
    assert empdyn.discover(double_well, kind="sde", search={"select": 0}).model.equations["x"] == 0


def test_constants_that_vary_by_run_are_found(relaxation):
    times = 0.2 * np.arange(1500)
    runs = [
        pd.DataFrame({"run": name, "t": times, "x": relaxation(times, 3, rate)})
        for name, rate in (("a", 0.5), ("b", 2))
    ]
    result = empdyn.discover(pd.concat(runs), group="run", kind="sde", by_run=True)
    assert result.model.by_run == ("c1",)
    assert result.parameters.estimate[["c1[a]", "c1[b]"]].tolist() == pytest.approx([-0.5, -2], rel=0.3)


def test_a_search_that_is_cut_short_says_so_and_resumes(double_well, tmp_path, monkeypatch):
    assert "stopped" in codes(empdyn.discover(double_well, kind="sde", search={"time_limit": 1e-6}))
    search = {"checkpoint": str(tmp_path / "saved.json")}
    whole = empdyn.discover(double_well, kind="sde", search=search)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Rounds, "_round", interrupt)
    resumed = empdyn.discover(double_well, kind="sde", search=search)
    assert "stopped" in codes(resumed)
    assert resumed.model.constants == pytest.approx(whole.model.constants, rel=1e-2)


def test_schooling_fish_have_a_linear_drift_and_a_quadratic_variance(shared_data):
    model = empdyn.discover(shared_data / "ectropus.csv", step=0.12).model
    first, second = sympy.symbols("x1 x2")
    for state in (first, second):
        assert list(terms(model.equations[state.name])) == [state]
        variance = terms(model.diffusion[state.name] ** 2)
        assert variance == pytest.approx({1: 0.2, first**2: -0.2, second**2: -0.2}, rel=0.25)


def test_a_quarter_of_the_fish_record_shows_the_drift_too(shared_data):
    model = empdyn.discover(empdyn.read(shared_data / "ectropus.csv")[:6000], step=0.12).model
    assert [list(terms(law)) for law in model.equations.values()] == [[each] for each in sympy.symbols("x1 x2")]
