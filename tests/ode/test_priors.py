"""What decides between laws that fit alike, and the moves that reach them."""

import numpy as np
import pandas as pd
import pytest
from ode.made_by_scipy import codes, record, terms
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.ndimage import gaussian_filter1d

import empdyn
from empdyn.base.expression import variable
from empdyn.base.parser import parse
from empdyn.discovery import description
from empdyn.discovery.library import build_library
from empdyn.discovery.rewrites import images
from empdyn.discovery.terms import expanded
from empdyn.spec.law import SearchSettings


def equation(text):
    return expanded(parse(text, {"x", "y", "z"}))


def length(*texts):
    return description.law_length(list(map(equation, texts)), "xyz"[: len(texts)], len(texts))


def test_every_textbook_price_belongs_to_a_function_of_the_library():
    leaves, rows = [variable("x"), variable("y")], np.linspace([0.1, 0.2], [1.5, 1.4], 50)
    libraries = [build_library(leaves, rows - shift, leaves[0], SearchSettings(), (), True) for shift in (0, 0.7)]
    offered = {
        description._pattern(atom) for each in libraries for i in range(len(each)) for atom in each.term(i).atoms
    }
    assert set(description._TEXTBOOK) - offered == {"sin(·*u + ·)"}, "only a forcing has a phase"


def test_a_law_that_is_periodic_in_its_angle_is_shorter():
    assert length("y", "-sin(x) - y*cos(x)") < length("y", "-sin(x) - x*cos(y)")


def test_images_change_two_states_or_turn_a_ring():
    found = [{i: each.shape for i, each in group.items()} for group in images(equation("x*y**2"), 0, "xyz")]
    assert found == [{1: ("x**2*y",)}, {2: ("y**2*z",)}, {1: ("y*z**2",), 2: ("x**2*z",)}]


@pytest.mark.parametrize("seed", range(3))
def test_gompertz_growth_is_named(seed):
    data = record(lambda t, x: 0.4 * x * np.log(50 / x), [1], np.linspace(0, 15, 40), "x", noise=0.03, seed=seed)
    law = empdyn.discover(data, kind="ode").model.equations["x"]
    assert "log" in str(law)
    assert float(law.subs("x", 90)) == approx(0.4 * 90 * np.log(50 / 90), rel=0.15)


def test_units_that_mirror_each_other_are_found_so():
    def rates(t, s):
        return s - 0.3 * s**3 + 0.2 * (s[::-1] - s)

    result = empdyn.discover(record(rates, [0.1, -3], np.linspace(0, 8, 100), "xy", noise=0.02), kind="ode")
    assert terms(result, "x") == approx({"x": 0.8, "y": 0.2, "x**3": -0.3}, rel=0.2)
    assert terms(result, "y") == approx({"y": 0.8, "x": 0.2, "y**3": -0.3}, rel=0.2)


def test_a_state_far_from_zero_is_no_factor():
    data = record(lambda t, s: (s[1], -2 * s[0] - 0.2 * s[1]), [1, 0], np.linspace(0, 15, 200), "xv", noise=0.03)
    result = empdyn.discover(data.assign(x=data.x + 1000), kind="ode")
    assert terms(result, "x") == approx({"v": 1}, rel=0.02)
    assert terms(result, "v") == approx({"1": 2000, "x": -2, "v": -0.2}, rel=0.02)


def test_smooth_curves_with_no_law_get_no_wild_one():
    random = np.random.default_rng(1)
    curves = gaussian_filter1d(random.standard_normal((300, 2)), 8, axis=0)
    data = pd.DataFrame(curves / curves.std() + random.normal(0, 0.02, (300, 2)), columns=["x", "y"])
    result = empdyn.discover(data, step=0.1, kind="ode", search={"explicit_time": False})
    assert "misfit" in codes(result)
    assert all(abs(value) < 10 for state in "xy" for value in terms(result, state).values())


def test_an_epidemic_from_a_coarse_solver_keeps_its_three_terms():
    def rates(t, s):
        return -0.4 * s[0] * s[1], 0.4 * s[0] * s[1] - 0.1 * s[1], 0.1 * s[1]

    times = np.linspace(0, 100, 200)
    states = solve_ivp(rates, (0, 100), [0.99, 0.01, 0], t_eval=times).y.T
    result = empdyn.discover(pd.DataFrame(states, columns=["x", "y", "z"]).assign(t=times))
    assert terms(result, "y") == approx({"x*y": 0.4, "y": -0.1}, rel=0.03)


def test_a_known_coefficient_stays_although_its_mirror_image_fits_better():
    data = record(lambda t, s: 0.5 * s[::-1] - s, [3, 0.2], np.linspace(0, 6, 80), "xy")
    result = empdyn.discover(data, kind="ode", search={"coefficients": {"y": {"y": -3}}})
    assert terms(result, "y")["y"] == -3


def test_a_second_use_of_a_term_never_shortens_a_law():
    rest = "x - y - x*z", "x*y - z"
    assert length("y - x + x*z", *rest) >= length("y - x", *rest)
