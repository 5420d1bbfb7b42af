import numpy as np
import pandas as pd
import pytest
from validate.laws import LOGISTIC, law, logistic_data, lorenz

import empdyn
from empdyn import EmpdynError, sweep, sweep_draws


def normal_form(kind="ode", **equations):
    return law({state: text.replace("mu", "(r - 0.7)") for state, text in equations.items()}, kind, constants={"r": 1})


def hopf(sign):
    return normal_form(x=f"mu*x - 2*y {sign} x*(x^2 + y^2)", y=f"2*x + mu*y {sign} y*(x^2 + y^2)")


@pytest.mark.parametrize(
    ("model", "span", "expected"),
    [
        (normal_form(x="mu + x^2"), (0, 2), {0.7: "fold"}),
        (normal_form(x="mu*x - x^2"), (0, 2), {0.7: "transcritical"}),
        (normal_form(x="mu*x - x^3"), (0, 2), {0.7: "pitchfork"}),
        (normal_form(x="mu*x + x^3"), (0, 1.4), {0.7: "pitchfork"}),
        (normal_form(x="mu*(x - r) - (x - r)^3", y="x - y"), (0, 2), {0.7: "pitchfork"}),
        (normal_form(x="mu*(x - r) - (x - r)^2", y="x - y"), (0, 1.4), {0.7: "transcritical"}),
        (normal_form(x="mu + x - x^3"), (0, 2), {0.7 - 2 / 27**0.5: "fold", 0.7 + 2 / 27**0.5: "fold"}),
        (normal_form(x="1 - (r - 2)^2 - x^2"), (0, 4), {1: "fold", 3: "fold"}),
        (hopf("-"), (0, 2), {0.7: "hopf"}),
        (normal_form("map", x="r*x*(1 - x)"), (0.5, 4), {1: "transcritical", 3: "period doubling"}),
        (normal_form("map", x="r*x*(1 - lag(x, 1))"), (1.5, 2.3), {2: "neimark-sacker"}),
        (normal_form(x="x*(1 - lag(x, r))"), (0.5, 3), {np.pi / 2: "hopf"}),
        (law({"x": "r - x^2"}, "sde", {"x": "1"}, inputs=("r",)), (-1, 1), {0: "fold"}),
        (normal_form(x="r - x"), (0, 2), {}),
        (normal_form(x="x - r*x/(1 + x)"), (-1, 2), {1: "transcritical"}),
    ],
)
def test_bifurcations_are_located_and_named(model, span, expected):
    table = sweep(model, "r", *span, points=21).bifurcations
    assert list(table["type"]) == list(expected.values())
    assert list(table["value"]) == pytest.approx(list(expected), rel=1e-4)


def test_lorenz():
    table = sweep(lorenz(), "rho", 0.5, 30, points=21).bifurcations
    assert list(table["type"]) == ["pitchfork", "hopf", "hopf"]
    assert list(table["value"]) == pytest.approx([1, 470 / 19, 470 / 19], rel=1e-5)
    assert "subcritical" in table["detail"][1]


def test_a_hopf_point_says_what_is_born():
    assert "supercritical, period 3.142" in sweep(hopf("-"), "r", 0, 2, points=5).bifurcations["detail"][0]
    assert "subcritical" in sweep(hopf("+"), "r", 0, 2, points=5).bifurcations["detail"][0]


def test_every_value_has_a_status_and_branches_hold_together():
    found = sweep(normal_form(x="sqrt(r) - 1 - x^2"), "r", -1.5, 3.5, points=6)
    assert list(found.values["status"]) == ["undefined"] * 2 + ["no fixed point"] + ["ok"] * 3
    assert found.branches.groupby("branch")["stability"].agg(list).tolist() == [["unstable"] * 3, ["stable"] * 3]
    np.testing.assert_allclose(found.branches["level"] ** 2, np.sqrt(found.branches["value"]) - 1)


@pytest.mark.parametrize(
    ("name", "span", "message"),
    [
        ("R", (0, 1), 'Did you mean "r"'),
        ("x", (0, 1), "is a state"),
        ("s", (0, 1), "changes nothing"),
        ("idle", (0, 1), "changes nothing"),
        ("r", (1, 0), "lower value first"),
    ],
)
def test_senseless_sweeps_are_refused(name, span, message):
    model = law({"x": "r - x + 0*idle"}, "sde", {"x": "s"}, {"r": 1, "s": 1, "idle": 1})
    with pytest.raises(EmpdynError, match=message):
        sweep(model, name, *span)


def test_draws_keep_their_own_constants_but_not_the_swept_one():
    model = law({"x": "r - a - x^2"}, constants={"r": 0, "a": 5})
    draws = pd.DataFrame({"a": np.linspace(-0.99, 0.99, 100), "r": 99.0, "chain": "first"})
    found = sweep_draws(model, "r", -2, 2, draws, points=9, level=0.9)
    two = found.counts.query("roots == 2").set_index("value")["probability"]
    assert two.to_dict() == {-0.5: 0.25, 0: 0.5, 0.5: 0.75, 1: 1, 1.5: 1, 2: 1}
    assert (found.counts.groupby("value")["probability"].sum() == 1).all()
    assert list(found.stability["probability"]) == [0, 0, 0, *two]
    upper = found.branches.query("stable == 1").set_index("value")
    assert upper["presence"].to_dict() == two.to_dict()
    expected = np.quantile(np.sqrt(2 - draws["a"]), [0.05, 0.5, 0.95])
    np.testing.assert_allclose(upper.loc[2, ["lower", "median", "upper"]].astype(float), expected)
    with pytest.raises(EmpdynError, match="no column named like a constant"):
        sweep_draws(model, "r", 0, 1, draws[["chain"]])


def test_posterior_draws_give_the_interval_of_the_fit():
    result = empdyn.fit(LOGISTIC, logistic_data(), kind="ode")
    capacity = sweep_draws(result, "r", 0.5, 1, 400, points=2).branches.query("stable == 1").iloc[0]
    fitted = result.parameters.loc["K"]
    assert capacity["upper"] - capacity["lower"] == pytest.approx(fitted["upper"] - fitted["lower"], rel=0.15)
