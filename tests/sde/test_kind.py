import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from threadpoolctl import threadpool_info, threadpool_limits
from validate.laws import single_run

import empdyn
from empdyn.discovery.estimate import serial_blas
from empdyn.discovery.texture import ROUGH, texture_of


def finding(result, code):
    return next((each.message for each in result.findings if each.code == code), None)


def frame(values, step=1.0):
    return pd.DataFrame({"t": step * np.arange(len(values)), "x": values})


def iterated(rule, start, rows, noise):
    values, random = list(start), np.random.default_rng(0)
    while len(values) < rows:
        values.append(rule(values) + noise * random.standard_normal())
    return frame(values)


def predator_prey(times, tolerance=1e-8):
    def rates(time, state):
        return state[0] * (1 - 0.5 * state[1]), state[1] * (0.25 * state[0] - 0.75)

    return solve_ivp(rates, times[[0, -1]], (2, 1), t_eval=times, rtol=tolerance).y.T


@pytest.mark.parametrize("noise", [0, 0.01, 0.2])
@pytest.mark.parametrize("even", [True, False])
def test_a_curve_under_noise_is_not_rough_and_a_random_walk_is(noise, even):
    random = np.random.default_rng(0)
    times = np.linspace(0, 40, 400) if even else np.sort(random.uniform(0, 40, 400))
    curve = predator_prey(times) * (1 + noise * random.standard_normal((400, 2)))
    smooth = texture_of(single_run(times, curve, ("x", "y")))
    assert smooth.roughness < ROUGH and smooth.momentum > 0.2
    walk = np.cumsum(np.sqrt(np.diff(times, prepend=-1))[:, None] * random.standard_normal((400, 2)), axis=0)
    assert texture_of(single_run(times, walk, ("x", "y"))).roughness > ROUGH


def test_an_ode_is_found_without_fitting_any_other_kind():
    times = 0.1 * np.arange(200)
    values = predator_prey(times) * (1 + 0.01 * np.random.default_rng(0).standard_normal((200, 2)))
    result = empdyn.discover(pd.DataFrame({"t": times, "x": values[:, 0], "y": values[:, 1]}))
    assert result.model.kind == "ode" and "kinds" not in result.tables
    assert "smooth curves" in finding(result, "kind")


def test_the_errors_of_a_coarse_solver_are_not_roughness():
    times = np.linspace(0, 30, 300)
    assert texture_of(single_run(times, predator_prey(times, 1e-3), ("x", "y"))).roughness < 0


def test_a_short_record_that_relaxes_is_not_left_to_an_empty_ode(path):
    result = empdyn.discover(path({"x": "2*(5 - x)"}, {"x": "1"}, [5], 80, 0.25, seed=7, substeps=20))
    assert result.model.kind == "sde" and result.model.equations["x"].as_poly().degree() == 1


def test_an_ode_that_lacks_a_state_stays_an_ode():
    prey = predator_prey(0.1 * np.arange(200))[:, 0] * (1 + 0.01 * np.random.default_rng(0).standard_normal(200))
    assert empdyn.discover(frame(prey, 0.1)).model.kind == "ode"


def test_process_noise_in_a_smooth_looking_record_is_found_by_fitting_both(path):
    result = empdyn.discover(path({"x": "x - 0.1*x^2"}, {"x": "0.04*x"}, [0.01], 200, 0.05))
    kinds = result.tables["kinds"].set_index("kind")
    assert result.model.kind == "sde" and kinds.selected["sde"] and kinds.excess["ode"] > 50


@pytest.mark.parametrize(
    "data",
    [
        iterated(lambda x: 3.8 * x[-1] * (1 - x[-1]), [0.3], 100, 0.003),
        iterated(lambda x: 3.8 * x[-1] * (1 - x[-1]), [0.3], 14, 0.0),
        iterated(lambda x: 0.9 * x[-1] - 0.5 * x[-2], [0, 0], 600, 1.0),
    ],
)
def test_maps_are_taken_for_maps(data):
    assert empdyn.discover(data).model.kind == "map"


def test_a_random_walk_has_no_drift_and_white_noise_no_dynamics():
    draws = np.random.default_rng(3).standard_normal(400)
    walk, white = empdyn.discover(frame(np.cumsum(draws))), empdyn.discover(frame(5 + draws))
    assert walk.model.equations == white.model.equations == {"x": 0}
    assert float(walk.model.diffusion["x"]) == pytest.approx(1, rel=0.1)
    assert white.model.observation_noise == pytest.approx({"x": 1}, rel=0.1)
    assert "random walk" in finding(walk, "nothing_found") and "constant level" in finding(white, "nothing_found")


def test_false_discoveries_are_rare():
    draws = np.random.default_rng(2).standard_normal((20, 300))
    results = [empdyn.discover(frame(values), kind="sde") for values in (*draws, *draws.cumsum(axis=1))]
    assert sum(finding(each, "nothing_found") is None for each in results) <= 3


def test_specified_equations_take_the_kind_that_the_data_show(relaxation):
    wandering = empdyn.fit({"x": "-a*x"}, frame(relaxation(0.2 * np.arange(2500)), 0.2))
    assert wandering.model.kind == "sde"
    assert wandering.model.constants == pytest.approx({"a": 1, "sigma": 0.5}, rel=0.2)
    chaotic = empdyn.fit({"x": "r*x*(1 - x)"}, iterated(lambda x: 3.8 * x[-1] * (1 - x[-1]), [0.3], 100, 0.003))
    assert chaotic.model.kind == "map"


def test_a_setting_of_one_kind_settles_it(relaxation):
    data = frame(relaxation(np.arange(300.0)))
    assert empdyn.discover(data, max_lag=1).model.kind == "map"
    assert "Euler" in finding(empdyn.discover(data, likelihood="euler"), "kind")


def test_the_limit_on_blas_is_lifted_by_its_last_holder():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), serial_blas(), serial_blas()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == before
