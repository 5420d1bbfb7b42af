import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from validate.laws import law, lorenz

from empdyn import EmpdynError

TIMES = np.linspace(0, 5, 51)
DRIVEN = law({"x": "-0.5*x + 2*u"}, inputs=("u",))


def test_an_ode_matches_scipy():
    def rates(_, s):
        return 10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]

    reference = solve_ivp(rates, (0, 5), [1, 1, 1], t_eval=TIMES, rtol=1e-11, atol=1e-12, method="DOP853").y.T
    table = lorenz().simulate([1, 1, 1], TIMES)
    assert list(table) == ["t", "x", "y", "z"]
    assert table.attrs["status"] == "ok"
    np.testing.assert_allclose(table[["x", "y", "z"]], reference, atol=1e-4)


@pytest.mark.parametrize(
    "initial",
    [
        2,
        [2],
        np.array([2.0]),
        {"x": 2},
        pd.Series({"t": 0, "x": 2, "note": "a"}),
        pd.DataFrame({"x": [2]}),
        pd.Series([2]),
    ],
)
def test_every_form_of_initial_state(initial):
    np.testing.assert_allclose(law({"x": "-x"}).simulate(initial, TIMES)["x"], 2 * np.exp(-TIMES), rtol=1e-6)


@pytest.mark.parametrize(
    "inputs",
    [
        np.sin,
        {"u": np.sin},
        lambda t: {"u": np.sin(t)},
        np.sin(TIMES),
        {"u": list(np.sin(TIMES))},
        pd.Series(np.sin(TIMES)),
        pd.Series(np.sin(np.arange(0, 6, 0.07)), index=np.arange(0, 6, 0.07)),
        pd.DataFrame({"u": np.sin(TIMES)}, index=range(7, 58)),
        pd.DataFrame({"t": np.arange(-1, 6, 0.07), "u": np.sin(np.arange(-1, 6, 0.07))}),
    ],
)
def test_every_form_of_input(inputs):
    exact = 0.8 * np.sin(TIMES) - 1.6 * np.cos(TIMES) + 1.6 * np.exp(-TIMES / 2)
    table = DRIVEN.simulate(0, TIMES, inputs=inputs)
    np.testing.assert_allclose(table["x"], exact, atol=1e-4)
    np.testing.assert_allclose(table["u"], np.sin(TIMES), atol=1e-3)


def test_a_square_wave_is_followed_to_the_last_row():
    def wave(t):
        return 1.0 * (t >= 2)

    exact = 4 * wave(TIMES) * (1 - np.exp(-(TIMES - 2) / 2))
    for inputs in (wave, pd.DataFrame({"t": TIMES, "u": wave(TIMES)})):
        np.testing.assert_allclose(DRIVEN.simulate(0, TIMES, inputs=inputs)["x"], exact, atol=1e-6)
    assert DRIVEN.simulate(4, TIMES, inputs={"u": 1})["x"].iloc[-1] == pytest.approx(4)


def test_second_order_and_explicit_time():
    table = law({"x": "-x + t"}, order=2).simulate({"x": 1, "x'": 1}, TIMES)
    np.testing.assert_allclose(table["x"], np.cos(TIMES) + TIMES, atol=1e-6)
    np.testing.assert_allclose(table["x'"], 1 - np.sin(TIMES), atol=1e-6)


def test_a_delay_with_and_without_a_history():
    model = law({"x": "-lag(x, tau)"}, constants={"tau": 1.0})
    np.testing.assert_allclose(model.simulate(1, [0, 1, 2, 3])["x"], [1, 0, -1 / 2, -1 / 6], atol=1e-7)
    quarter, earlier = model.with_constants({"tau": np.pi / 2}), np.linspace(-2, 0, 200)
    for history in (np.cos, {"x": np.cos}, pd.DataFrame({"t": earlier, "x": np.cos(earlier)})):
        np.testing.assert_allclose(quarter.simulate(1, TIMES, history=history)["x"], np.cos(TIMES), atol=1e-5)


def test_a_map_with_lags_and_inputs():
    fibonacci = law({"x": "x + lag(x, 1)"}, "map", step=0.1)
    for history in ([0], [0, 1], {"x": [5, 0]}, pd.DataFrame({"t": [0.2], "x": [0]})):
        assert list(fibonacci.simulate(1, [0.3, 0.4, 0.5, 0.9], history=history)["x"]) == [1, 1, 2, 13]
    echo = law({"x": "u + 10*lag(u, 2) + 100*t"}, "map", inputs=("u",), step=1.0)
    np.testing.assert_allclose(echo.simulate(0, range(5), inputs=[1, 2, 4, 3, 5])["x"], [0, 11, 112, 214, 323])


def test_a_map_is_noisy_only_when_asked():
    model = law({"x": "0.5*x"}, "map", {"x": "0.3"}, step=1.0)
    assert list(model.simulate(1, range(3))["x"]) == [1, 0.5, 0.25]
    assert model.simulate(0, range(20_000), seed=1)["x"].var() == pytest.approx(0.09 / 0.75, rel=0.05)


@pytest.mark.parametrize("method", ["heun", "milstein", "euler"])
def test_an_sde_has_its_stationary_variance_at_a_coarse_step(method):
    table = law({"x": "-x"}, "sde", {"x": "0.5"}).simulate(0, np.arange(0, 20_000, 2.0), seed=0, method=method)
    assert table["x"].var() == pytest.approx(0.125, rel=0.05)


def test_milstein_converges_faster_than_euler():
    # The second state is the Brownian motion itself, from which the first has an exact solution.
    model = law({"x": "0", "w": "0"}, "sde", {"x": "x", "w": "1"}, correlation=np.ones((2, 2)))

    def error(method, substeps):
        end = model.simulate([1, 0], [0, 1], paths=2000, seed=0, method=method, substeps=substeps).query("t == 1")
        return np.abs(end["x"] - np.exp(end["w"] - 0.5)).mean()

    assert np.log(error("euler", 16) / error("euler", 256)) / np.log(16) == pytest.approx(0.5, abs=0.1)
    assert np.log(error("milstein", 16) / error("milstein", 256)) / np.log(16) == pytest.approx(1, abs=0.1)


def test_correlated_noise_and_any_number_of_threads():
    model = law({"x": "-x", "y": "-y"}, "sde", {"x": "1", "y": "2"}, correlation=np.array([[1, -0.6], [-0.6, 1]]))
    one, two = (model.simulate([0, 0], TIMES, paths=2000, seed=3, threads=threads) for threads in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert one["x"].corr(one["y"]) == pytest.approx(-0.6, abs=0.03)


def test_a_square_root_diffusion_survives_at_zero():
    table = law({"r": "0.2 - r"}, "sde", {"r": "sqrt(r)"}).simulate(0.1, np.arange(5000.0), seed=0)
    assert table["r"].mean(skipna=False) == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize(
    ("model", "status", "reached"),
    [
        (law({"x": "x^2"}), "diverged", 1),
        (law({"x": "x^2"}, "sde", {"x": "0.001"}), "diverged", 1),
        (law({"x": "-1 + 0*log(x)"}), "undefined", 1),
        (law({"x": "-sign(x)"}), "stalled", 1),
        (law({"x": "1e20*x^2"}, "map", step=0.1), "diverged", 0.4),
    ],
)
def test_a_failure_ends_with_a_status_and_a_time(model, status, reached):
    with pytest.warns(RuntimeWarning, match="near t = "):
        table = model.simulate(1, TIMES, max_steps=20_000, seed=0)
    assert (table.attrs["status"], table.attrs["reached"]) == (status, pytest.approx(reached, rel=0.1))
    assert table["x"].iloc[:3].notna().all() and table["x"].iloc[12:].isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"initial": {"y": 1}}, 'no value for "x"'),
        ({"initial": [1, 2]}, "has 2 values"),
        ({"initial": "one"}, "must hold numbers"),
        ({"initial": np.nan}, "missing"),
        ({"times": [0, 2, 1]}, "must increase"),
        ({"times": 10}, "must list the times"),
        ({"times": pd.date_range("2020", periods=3)}, "dates"),
        ({"inputs": None}, "driven by u"),
        ({"inputs": {"U": 1}}, 'Did you mean "U"'),
        ({"inputs": [1, 2]}, "2 values for 51 times"),
        ({"inputs": pd.DataFrame({"t": [0, 1], "u": [0, 1]})}, "covers 0 to 1"),
        ({"paths": 0}, "`paths`"),
        ({"paths": 10**9}, "fewer paths"),
        ({"method": "milsten"}, "milstein"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(EmpdynError, match=message):
        DRIVEN.simulate(**{"initial": 1, "times": TIMES, "inputs": 1, **options})
