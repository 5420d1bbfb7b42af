import numpy as np
import pytest
from validate.laws import law, lorenz

from empdyn import EmpdynError, behaviour, check_behaviour, fixed_points, limit_cycles, lyapunov_exponent

VAN_DER_POL = law({"x": "mu*(1 - x^2)*x' - x"}, order=2, constants={"mu": 1}, ranges={"x": (-2, 2), "x'": (-3, 3)})
LOGISTIC_MAP = law({"x": "r*x*(1 - x)"}, "map", constants={"r": 4}, step=1.0, ranges={"x": (0.1, 0.9)})
HUTCHINSON = law({"x": "x*(1 - lag(x, tau))"}, constants={"tau": 2}, ranges={"x": (0.1, 2.9)})


def found(formula, **options):
    return [(point.state["z"], point.stability) for point in fixed_points(law({"z": formula}), **options)]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2*z - z^2", [(0, "unstable"), (2, "stable")]),
        ("z^2 - 2.2*z + 1.21", [(1.1, "semistable")]),
        ("-z^3", [(0, "stable")]),
        ("z^3 - 3*z^2 + 3*z - 1", [(1, "unstable")]),
        ("1/(z - 1)", []),
        ("(z - 3)/(z - 1)", [(3, "unstable")]),
        ("z^2 + 1e-6", []),
        ("(z - 1)*(z - 1.001)", [(1, "stable"), (1.001, "unstable")]),
        ("z*exp(-z^2)", [(0, "unstable")]),
        ("sqrt(z) - z", [(0, "unstable"), (1, "stable")]),
        ("z*log(5/z)", [(0, "unstable"), (5, "stable")]),
        ("1 - abs(z)", [(-1, "unstable"), (1, "stable")]),
        ("1", []),
    ],
)
def test_each_root_appears_once_and_no_pole_does(formula, expected):
    assert found(formula) == [(pytest.approx(root, abs=1e-5), word) for root, word in expected]


def test_only_the_region_asked_for():
    assert [root for root, _ in found("tan(z)", within={"z": (-1, 7)})] == pytest.approx([0, np.pi, 2 * np.pi])
    with pytest.raises(EmpdynError, match='Did you mean "z"'):
        found("z", within={"Z": (0, 1)})


def test_three_dimensions_with_exact_eigenvalues():
    left, origin, right = fixed_points(lorenz())
    assert list(right.state.values()) == pytest.approx([72**0.5, 72**0.5, 27])
    assert (left.kind, origin.kind) == ("saddle focus", "saddle")
    np.testing.assert_allclose(origin.eigenvalues, [(1201**0.5 - 11) / 2, -8 / 3, (-(1201**0.5) - 11) / 2], rtol=1e-10)


def test_units_do_not_matter():
    model = law({"x": "1e-4*x - 5e-2*x*y", "y": "2.5e-11*x*y - 7.5e-5*y"}, ranges={"x": (1e6, 6e6), "y": (1e-3, 4e-3)})
    extinct, centre = fixed_points(model)
    assert (extinct.kind, extinct.inside, centre.kind, centre.inside) == ("saddle", False, "centre", True)
    assert list(centre.state.values()) == pytest.approx([3e6, 2e-3])


def test_inputs_runs_lags_and_angles():
    driven = law({"x": "u - x/k"}, inputs=("u",), constants={"k[a]": 1, "k[b]": 3}, by_run=("k",), runs=("a", "b"))
    assert fixed_points(driven, inputs={"u": 2}, group="b")[0].state["x"] == pytest.approx(6)
    (point,) = fixed_points(law({"x": "1 + 1.2*x - 0.5*lag(x, 1)"}, "map"))
    assert (point.state["x"], point.kind) == (pytest.approx(1 / 0.3), "stable focus")
    assert abs(point.eigenvalues[0]) == pytest.approx(0.5**0.5)
    assert [fixed_points(HUTCHINSON.with_constants({"tau": tau}))[1].stability for tau in (1, 2)] == [
        "stable",
        "unstable",
    ]
    pendulum = law({"a": "-sin(a) - 0.1*a'"}, order=2, angles=("a",))
    assert [point.stability for point in fixed_points(pendulum)] == ["stable", "saddle"]


def test_a_conserved_total_and_a_continuum():
    ranges = {"S": (0, 1), "I": (0, 1), "R": (0, 1)}
    recurring = fixed_points(law({"S": "I - 2*S*I", "I": "2*S*I - I"}, ranges=ranges))
    assert [(point.state["S"], point.stability) for point in recurring][0] == (pytest.approx(0.5), "stable")
    assert len(recurring) == 2
    epidemic = behaviour(law({"S": "-2*S*I", "I": "2*S*I - I", "R": "I"}, ranges=ranges))
    assert "a continuum" in epidemic.summary
    assert len(epidemic.fixed_points) <= 5 and all(abs(point.state["I"]) < 1e-9 for point in epidemic.fixed_points)
    assert "no drift" in behaviour(law({"x": "0"}, "sde", {"x": "1"})).summary


@pytest.mark.parametrize(
    ("model", "period", "stable"),
    [
        (VAN_DER_POL, 6.66329, True),
        (VAN_DER_POL.with_constants({"mu": 50}), 82.508, True),
        (law({"x": "-4*x"}, order=2), np.pi, None),
        (law({"a": "1.5 - sin(a)"}, angles=("a",)), 2 * np.pi / 1.25**0.5, None),
        (LOGISTIC_MAP.with_constants({"r": 3.5}), 4, True),
        (HUTCHINSON, 8.805, True),
    ],
)
def test_cycles_and_their_periods(model, period, stable):
    (cycle,) = limit_cycles(model)
    assert cycle.period == pytest.approx(period, rel=1e-3)
    assert model.angles or cycle.stable is stable


@pytest.mark.parametrize(
    "model", [lorenz(), LOGISTIC_MAP, law({"x": "-x - 0.002*x'"}, order=2), HUTCHINSON.with_constants({"tau": 1.5})]
)
def test_chaos_and_slow_spirals_are_no_cycles(model):
    assert limit_cycles(model) == []


@pytest.mark.parametrize(
    ("model", "exponent", "slack"),
    [
        (lorenz(), 0.906, 0.015),
        (LOGISTIC_MAP, np.log(2), 0.01),
        (law({"x": "1 - 1.4*x^2 + 0.3*lag(x, 1)"}, "map", ranges={"x": (-0.5, 0.9)}), 0.419, 0.02),
        (law({"x": "0.8*x*(1 - x/100)"}, ranges={"x": (5, 100)}), -0.8, 0.002),
        (VAN_DER_POL, 0, 0.002),
        (law({"x": "-x"}, "sde", {"x": "x"}, ranges={"x": (1, 2)}), -1.5, 0.1),
        (law({"x": "0.2*lag(x, 17)/(1 + lag(x, 17)^10) - 0.1*x"}, ranges={"x": (0.4, 1.3)}), 0.0052, 0.001),
    ],
)
def test_the_largest_lyapunov_exponent(model, exponent, slack):
    estimate = lyapunov_exponent(model, intervals=150 if model.kind == "ode" and model.program.lags else 300)
    assert estimate.exponent == pytest.approx(exponent, abs=slack)
    assert estimate.chaotic == (exponent > 0)


def test_expectations_pass_and_fail():
    model = law({"z": "2*z - z^2"}, ranges={"z": (0.1, 1.9)})
    met = {"fixed_points": 2, "stable": 1, "stability": ["unstable", "stable"], "cycle": False, "chaos": False}
    table = check_behaviour(model, **met, monotonic={"z": "increasing"}, bounded={"z": (0, 2)})
    assert len(table) == 7 and table["passed"].all()
    table = check_behaviour(model, fixed_points=1, monotonic={"z": {"z": "increasing"}}, bounded={"z": (None, 1.95)})
    assert len(table) == 3 and not table["passed"].any()
    assert "increasing over 50%" in table["found"][1]
    for formula, bounded in (("2*z - z^2", True), ("z^2", False), ("1", False)):
        assert check_behaviour(law({"z": formula}, ranges=model.ranges), bounded=True)["passed"][0] == bounded
