"""The kinds of problem that people bring, each with its right answer."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sympy
from ode.made_by_scipy import codes, lotka_volterra, record, terms
from pytest import approx

import empdyn


def assert_lotka_volterra(result, within=0.03):
    assert result.model.kind == "ode"
    assert terms(result, "x") == approx({"x": 1, "x*y": -0.5}, rel=within)
    assert terms(result, "y") == approx({"y": -0.75, "x*y": 0.25}, rel=within)
    assert "misfit" not in codes(result)


def numbers(expression):
    return sorted(float(each) for each in expression.atoms(sympy.Float))


def test_a_square_wave_input():
    times = 0.1 * np.arange(300)
    drive, x = (np.arange(300) // 40) % 2.0, [1.0]
    for u in drive[:-1]:
        x.append(4 * u + (x[-1] - 4 * u) * np.exp(-0.05))
    data = pd.DataFrame({"t": times, "x": x + 0.02 * np.random.default_rng(0).standard_normal(300), "u": drive})
    result = empdyn.discover(data, inputs=["u"])
    assert list(result.model.equations) == ["x"]
    assert terms(result, "x") == approx({"x": -0.5, "u": 2}, rel=0.01)
    assert result.model.simulate({"x": 1}, times, inputs=data).x.iloc[-1] == approx(x[-1], rel=0.01)


def test_declared_structure_is_obeyed_exactly():
    search = {"factor": {"x": "x", "y": "y"}, "coefficients": {"y": {"y": -0.75}}}
    result = empdyn.discover(lotka_volterra(), search=search)
    assert_lotka_volterra(result)
    assert terms(result, "y")["y"] == -0.75


def test_a_saturating_rate():
    data = record(lambda t, s: -2 * s / (0.5 + s), [3], np.linspace(0, 3, 60), "s")
    law, s = empdyn.discover(data).model.equations["s"], sympy.Symbol("s")
    assert [sympy.degree(part, s) for part in sympy.fraction(law)] == [1, 1]
    assert [float(law.subs(s, value)) for value in (0, 0.5, 100)] == approx([0, -1, -1.99], rel=0.03)


def test_several_runs_give_one_law():
    runs = [
        lotka_volterra(rows, start, seed=rows).assign(run=rows)
        for rows, start in ((40, (2, 1)), (90, (5, 3)), (150, (1, 2)))
    ]
    assert_lotka_volterra(empdyn.discover(pd.concat(runs), group="run"))


def test_a_restricted_search_reports_its_misfit():
    data = record(lambda t, s: (s[1], (1 - s[0] ** 2) * s[1] - s[0]), [2, 0], 0.1 * np.arange(200), "xy")
    assert "misfit" in codes(empdyn.discover(data, search={"degree": 2}))
    assert terms(empdyn.discover(data), "y") == approx({"x": -1, "y": 1, "x**2*y": -1}, rel=0.02)


@pytest.mark.parametrize(("a", "b", "c", "epoch"), [(1e6, 1e-3, 3600, 0), (1, 1, 3600, 1.7e9)])
def test_other_units_give_the_same_terms(a, b, c, epoch):
    data = lotka_volterra()
    result = empdyn.discover(data.assign(x=data.x * a, y=data.y * b, t=data.t * c + epoch))
    assert terms(result, "x") == approx({"x": 1 / c, "x*y": -0.5 / b / c}, rel=0.02, abs=0)
    assert terms(result, "y") == approx({"y": -0.75 / c, "x*y": 0.25 / a / c}, rel=0.02, abs=0)


def test_a_pendulum_from_its_angle_alone():
    swing = record(lambda t, s: (s[1], -9.8 * np.sin(s[0]) - 0.2 * s[1]), [2, 0], 0.05 * np.arange(200), ["theta", "v"])
    data = swing[["t", "theta"]]
    assert terms(empdyn.discover(data, order=2), "theta") == approx({"sin(theta)": -9.8, "theta'": -0.2}, rel=0.02)
    assert any("order=2" in finding.message for finding in empdyn.discover(data).findings)


def test_times_spaced_by_logarithm():
    result = empdyn.discover(record(lambda t, x: -0.3 * x, [5], np.geomspace(0.05, 20, 25), "x"))
    assert terms(result, "x") == approx({"x": -0.3}, rel=0.01)


def test_a_tiny_rate_is_printed_with_its_digits():
    result = empdyn.discover(record(lambda t, x: -4e-5 * x, [5], np.linspace(0, 5e4, 100), "x"))
    assert terms(result, "x") == approx({"x": -4e-5}, rel=0.01)
    assert "e-05" in repr(result.model)


@pytest.fixture(scope="module")
def hutchinson():
    x = [0.5] * 2001
    for _ in range(40_000):
        x.append(x[-1] * np.exp(1e-3 * (1 - (x[-2001] + x[-2000]) / 2)))
    values = np.array(x[2000::200])
    return pd.DataFrame(
        {"t": 0.2 * np.arange(201), "x": values * (1 + 0.01 * np.random.default_rng(0).standard_normal(201))}
    )


def test_a_delay_is_found_where_allowed(hutchinson):
    result = empdyn.discover(hutchinson, search={"delays": True})
    assert result.parameters.estimate.to_dict() == approx({"c1": 1, "c2": -1, "tau": 2}, rel=0.02)
    assert "misfit" not in codes(result)


def test_memory_is_reported_where_delays_are_not_allowed(hutchinson):
    assert "memory" in codes(empdyn.discover(hutchinson))


def test_a_specified_delay_needs_no_start(hutchinson):
    result = empdyn.fit({"x": "r*x*(1 - lag(x, tau)/K)"}, hutchinson)
    assert result.model.kind == "ode"
    assert result.parameters.estimate.to_dict() == approx({"r": 1, "K": 1, "tau": 2}, rel=0.02)


def test_no_row_is_complete():
    data = lotka_volterra()
    data.loc[1::2, "x"], data.loc[0::2, "y"] = np.nan, np.nan
    assert_lotka_volterra(empdyn.discover(data))


@pytest.mark.parametrize("names", [("N", "I"), ("lambda", "cover (%)"), ("año", "a|b"), ("c1", "k1")])
def test_names_change_nothing(names):
    plain = empdyn.discover(lotka_volterra(), kind="ode")
    result = empdyn.discover(lotka_volterra().set_axis(["t", *names], axis=1), kind="ode")
    assert tuple(result.model.equations) == names
    assert {symbol.name for law in result.model.equations.values() for symbol in law.free_symbols} == set(names)
    assert list(result.parameters.estimate) == approx(list(plain.parameters.estimate), rel=1e-6)


def test_processes_and_threads_agree(tmp_path):
    lotka_volterra(400, noise=0.1).to_csv(tmp_path / "lv.csv", index=False)
    code = "import empdyn, sys\nresult = empdyn.discover(sys.argv[1], threads=int(sys.argv[2]))\n"
    code += "print(result.model.lines(17), result.front.to_csv())"
    printed = [subprocess.check_output([sys.executable, "-c", code, tmp_path / "lv.csv", threads]) for threads in "12"]
    assert printed[0] == printed[1]
    assert b"x*y" in printed[0]


def test_a_forcing_frequency():
    result = empdyn.discover(record(lambda t, x: -x + np.sin(1.7 * t), [3], 0.1 * np.arange(200), "x"))
    assert numbers(result.model.equations["x"]) == approx([-1, 1, 1.7], rel=0.02)
    assert not {"misfit", "missing_state"} & codes(result)


@pytest.fixture(scope="module")
def cultures():
    return pd.concat(
        record(lambda t, n, k=k: n * (1 - n / k), [2], np.linspace(0, 10, 40), "N", seed=k).assign(run=f"K{k}")
        for k in (50, 100, 200)
    )


def test_a_constant_declared_to_vary_by_run(cultures):
    result = empdyn.fit({"N": "r*N*(1 - N/K)"}, cultures, group="run", by_run=["K"])
    expected = {"r": 1, "K[K50]": 50, "K[K100]": 100, "K[K200]": 200}
    assert result.parameters.estimate.to_dict() == approx(expected, rel=0.01)
    assert sympy.Symbol("K") in result.model.equations["N"].free_symbols


def test_the_search_finds_which_constants_vary_by_run(cultures):
    result = empdyn.discover(cultures, group="run", by_run=True)
    assert sorted(result.parameters.estimate) == approx([-1 / 50, -1 / 100, -1 / 200, 1], rel=0.02)


def test_heavy_noise_gives_intervals_that_cover():
    result = empdyn.discover(lotka_volterra(noise=0.1))
    assert_lotka_volterra(result, within=0.1)
    truth = np.array([1, -0.5, -0.75, 0.25])
    assert ((result.parameters.lower < truth) & (truth < result.parameters.upper)).all()


def test_ten_points_suffice_and_three_do_not():
    data = record(lambda t, n: n * (1 - n / 100), [2], np.arange(10), "N", noise=0.03)
    table = empdyn.fit({"N": "r*N*(1 - N/K)"}, data).parameters
    assert table.lower["r"] < 1 < table.upper["r"] and table.lower["K"] < 100 < table.upper["K"]
    assert terms(empdyn.discover(data), "N") == approx({"N": 1, "N**2": -0.01}, rel=0.05)
    with pytest.raises(empdyn.EmpdynError, match="rows"):
        empdyn.discover(data[:3])


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_conserved_total(noise):
    def epidemic(t, state):
        infections, recoveries = 0.5 * state[0] * state[1] / 1000, 0.1 * state[1]
        return -infections, infections - recoveries, recoveries

    result = empdyn.discover(record(epidemic, [990, 10, 0], np.linspace(0, 60, 200), "SIR", noise))
    assert "conserved_total" in codes(result)
    assert sympy.expand(sum(result.model.equations.values())) == 0
    assert terms(result, "I") == approx({"I*S": 5e-4, "I": -0.1}, rel=0.01)


def test_a_wrapped_angle():
    data = record(lambda t, a: 1.5 - np.sin(a), [0], 0.1 * np.arange(200), ["theta"], noise=0)
    data["theta"] = np.angle(np.exp(1j * (data.theta + 0.01 * np.random.default_rng(0).standard_normal(200))))
    result = empdyn.discover(data, angles=["theta"])
    assert terms(result, "theta") == approx({"1": 1.5, "sin(theta)": -1}, rel=0.01)


def test_a_missing_state_is_reported():
    assert "missing_state" in codes(empdyn.discover(lotka_volterra()[["t", "x"]]))


@pytest.mark.parametrize("seed", range(3))
def test_outliers_are_listed(seed):
    data, wrong = lotka_volterra(), np.random.default_rng(seed).random((200, 2)) < 0.03
    data[["x", "y"]] *= np.where(wrong, 10, 1)
    result = empdyn.discover(data)
    assert_lotka_volterra(result)
    assert "outliers" in codes(result)
    assert list(result.tables["outliers"].observed) == list(data[["x", "y"]].to_numpy()[wrong])
