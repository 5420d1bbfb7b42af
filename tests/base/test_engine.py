import numpy as np
import pytest
from scipy.integrate import solve_ivp

from empdyn.base import integrator
from empdyn.base.arrays import floats
from empdyn.base.expression import UNARY
from empdyn.base.flow import flow_of
from empdyn.base.parser import parse
from empdyn.base.program import assemble
from empdyn.base.signals import NO_SIGNALS, interpolate


def program(formulas, variables, parameters=()):
    return assemble([parse(text, variables) for text in formulas], variables, parameters)


def follow(formulas, initial, times, tolerance=1e-9, budget=100_000, inputs=(), signals=NO_SIGNALS):
    flow = flow_of(program(formulas, [*"xyz"[: len(formulas)], "t", *inputs]), (), signals, inputs)
    stepper = integrator.stepper_for(1, tolerance, np.full(len(formulas), tolerance * 1e-3))
    out = np.full((len(times), len(formulas)), np.nan)
    status, reached, _, _ = integrator.integrate(flow, stepper, floats(initial), floats(times), out, 0.0, budget)
    return out, status, reached


@pytest.mark.parametrize("text", [*(f"{name}(a*x)*y" for name in UNARY), "x^a/y - x^3", "min(x, y) + a*max(x, -y)"])
def test_derivatives_match_differences(text):
    compiled, point = program([text], ["x", "y"], ["a"]), np.array([0.7, 1.3, 0.9])
    shifts = 1e-6 * np.eye(3)
    value = lambda p: compiled.evaluate([p[:2]], p[2:])[0, 0]  # noqa: E731
    expected = [(value(point + shift) - value(point - shift)) / 2e-6 for shift in shifts]
    assert compiled.linearize([point[:2]], point[2:])[1][0, 0] == pytest.approx(expected, abs=1e-7)


def test_dense_output_matches_the_exact_solution():
    times = np.linspace(0, 20, 999)
    states, status, _ = follow(["y", "-x"], [0, 1], times)
    assert status == integrator.OK
    assert states[:, 0] == pytest.approx(np.sin(times), abs=1e-7)


def test_stiff_system_takes_few_steps():
    formulas = ["-0.04*x + 1e4*y*z", "0.04*x - 1e4*y*z - 3e7*y^2", "3e7*y^2"]
    times = np.geomspace(1e-3, 1e4, 15)
    states, status, _ = follow(formulas, [1, 0, 0], times, 1e-6, budget=5_000)
    rates = program(formulas, "xyz")
    reference = solve_ivp(
        lambda t, u: rates.evaluate([u])[0], times[[0, -1]], [1, 0, 0], "Radau", times, rtol=1e-9, atol=1e-13
    )
    assert status == integrator.OK
    assert states == pytest.approx(reference.y.T, rel=1e-3, abs=1e-9)


def test_blow_up_ends_with_its_time():
    states, status, reached = follow(["x^2"], [1], [0, 0.5, 2])
    assert (status, states[1, 0], reached) == (integrator.DIVERGED, pytest.approx(2), pytest.approx(1, abs=1e-6))
    assert np.isnan(states[2, 0])


def test_switched_input_is_followed_exactly():
    times = np.arange(11.0)
    signals = interpolate(times, (times >= 5)[:, None] * 1.0)
    states = follow(["u"], [0], times, inputs=["u"], signals=signals)[0]
    assert states[:, 0] == pytest.approx(np.maximum(times - 5, 0), abs=1e-12)


@pytest.mark.parametrize("rate", [2.0, 5000.0])
def test_sensitivities_match_the_exact_ones(rate):
    flow = flow_of(program(["b - a*x"], ["x", "t"], ["a", "b"]), [rate, rate])
    times, out = np.linspace(0, 1, 5), np.zeros((5, 4))
    stepper = integrator.stepper_for(4, 1e-8, np.full(1, 1e-10))
    integrator.integrate(flow, stepper, np.array([3.0, 1, 0, 0]), times, out, 0.0, 10_000)
    decay = np.exp(-rate * times)
    by_b = (1 - decay) / rate
    assert out.T == pytest.approx(np.array([1 + 2 * decay, decay, -by_b - 2 * times * decay, by_b]), abs=1e-6)
