import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from output.made import model_of, result_of
from scipy.integrate import solve_ivp

from empdyn.base.formula import to_text
from empdyn.base.parser import parse
from empdyn.errors import SettingError
from empdyn.output.equations import Equations, typeset
from empdyn.output.factoring import factored
from empdyn.output.latex import LINE, Writer, joined, piece
from empdyn.output.notation import Notation
from empdyn.output.numbers import number_text, score, to_error
from empdyn.output.pages.law import exact_text
from empdyn.output.units import constant_units
from empdyn.preprocess.prepare import prepare
from empdyn.spec.analysis import analysis_from


def written(text, **values):
    writer = Writer(Notation(["x", "y", "prey", "theta"]), values)
    return joined(writer.pieces(parse(text, ["x", "y", "prey", "theta", "theta'", "t"]))).latex.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "values", "latex"),
    [
        ("r*x*(1 - x/K)", {}, r"r\,x\,(1-\frac{x}{K})"),
        ("a*x + b*y", {"a": -1.5, "b": -2}, r"-1.5\,x-2\,y"),
        ("x - a*y", {"a": -2}, r"x+2\,y"),
        ("x*a", {"a": -2}, r"x\cdot(-2)"),
        ("x^a", {"a": -2}, r"x^{-2}"),
        ("a^x", {"a": -2}, r"(-2)^{x}"),
        ("x - (y - 1)", {}, r"x-y+1"),
        ("-(x + y)*x", {}, r"-(x+y)\,x"),
        ("(-a)*x", {"a": -2}, r"2\,x"),
        ("x/(y/a)", {}, r"\frac{x}{\frac{y}{a}}"),
        ("(x*y)^2", {}, r"(x\,y)^{2}"),
        ("(x^2)^y", {}, r"(x^{2})^{y}"),
        ("alpha*prey*x", {}, r"\alpha\cdot\mathrm{prey}\cdotx"),
        ("k_on*theta'^2", {}, r"k_{\mathrm{on}}\,\dot{\theta}^{2}"),
        ("sin(2*pi*t)", {}, r"\sin(2\pi\,t)"),
        ("lag(x, tau)", {}, r"x(t-\tau)"),
        ("a*x", {"a": -4e-5}, r"-4{\times}10^{-5}\,x"),
    ],
)
def test_latex_keeps_signs_and_brackets(text, values, latex):
    assert re.sub(r"\\left|\\right", "", written(text, **values)) == latex


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.54321, 0.0312, "0.543"),
        (1234.5678, 120, "1230"),
        (-4.0123e-5, 2e-7, "−4.012×10⁻⁵"),
        (0.0012, 0.5, "0.0012"),
        (9.9996, 0.05, "10.00"),
        (2.5, 0.0, "2.5"),
    ],
)
def test_numbers_are_rounded_to_their_error(value, error, text):
    assert to_error(value, error) == text


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300).filter(bool))
def test_no_number_reads_as_zero(value):
    assert re.search("[1-9]", number_text(value).partition("×")[0])


def test_an_imperfect_score_never_reads_as_one():
    assert [score(value) for value in (0.5, 0.9996, 1 - 1e-9)] == ["0.50", "0.99960", "> 0.99999"]


def test_standard_errors_stand_under_their_numbers():
    result = result_of({"x": "a*x"}, {"a": -0.5123}, error=0.021)
    assert r"- \underset{(0.021)}{0.512}" in result.latex(errors=True)
    with pytest.raises(SettingError, match="no standard errors"):
        result.model.latex(errors=True)


@pytest.mark.parametrize("wrapper", ["{}", "sqrt({})", "x/({})", "x^({})", "exp(-abs({}))"])
def test_long_equations_break_into_balanced_lines(wrapper):
    model = model_of({"x": wrapper.format(" + ".join(f"{n}.125*x^{n}*sin({n}*x)" for n in range(2, 22)))})
    rows = typeset(model, Notation.of_model(model)).rows
    assert len(rows) > 3
    for row in rows:
        assert piece(row.partition("&")[2].replace(r"\quad", "")).width < LINE
        assert row.count("{") == row.count("}") and row.count(r"\left") == row.count(r"\right")


def test_each_kind_is_written_in_its_own_way():
    sde = model_of({"x": "1 - x"}, kind="sde", noise={"x": "0.5*x"})
    assert r"\mathrm{d}x&=(1-x)\,\mathrm{d}t+0.5\,x\,\mathrm{d}W" in sde.latex().replace(" ", "")
    assert "Itô" in sde.markdown()
    assert r"x_{k+1}&=x_{k}-x_{k-1}" in model_of({"x": "x - lag(x, 1)"}, kind="map").latex().replace(" ", "")
    assert r"\mathrm{d}^{2}" in model_of({"x": "-x - x'"}, order=2).latex()


def test_awkward_and_clashing_names_get_distinct_symbols():
    columns = ["GDP ($bn)", "x1", "x_1", "alpha", "α", r"\input{secret}", "t"]
    names = Notation(columns, time="Year")
    symbols = [names.symbol(name).latex for name in [*columns, "Year"]]
    assert len(set(symbols)) == len(symbols)
    assert names.symbol("x1").latex == "x_{1}" and names.is_renamed("GDP ($bn)")
    assert "input" not in "".join(symbols) and "$" not in "".join(symbols)


def test_exported_forms_reproduce_a_tiny_rate():
    model, times = model_of({"x": "a*x"}, {"a": -4.00123456789e-5}), np.linspace(0, 5e4, 6)
    module = {}
    exec(model.python(), module)
    for law in (module["law"], model.function()):
        path = solve_ivp(law, times[[0, -1]], [2.0], t_eval=times, rtol=1e-10).y[0]
        assert path == pytest.approx(model.simulate([2.0], times).x.to_numpy(), rel=1e-5)
    assert float(re.search(r"= (\S+)\*x", exact_text(model))[1]) == model.constants["a"]


def test_python_source_holds_any_name_and_every_function():
    laws = {
        "lambda": 'min(lambda, `a"""b`) + step(u)*atan(exp) - lag(lambda, 2)',
        'a"""b': "abs(lambda)^1.5 + sign(u)*t",
        "import os\nos": "max(exp, 1)",
    }
    model = model_of(laws, {"exp": 0.3}, kind="map", inputs=("u",), noise={"lambda": "sqrt(exp)"})
    module = {}
    exec(model.python(), module)
    arguments = (1.5, [0.2, -0.7, 3.0], 2.0, 0.9)
    assert module["law"](*arguments) == pytest.approx(model.function()(*arguments))
    assert module["noise"](*arguments[:3]) == pytest.approx([0.3**0.5, 0, 0])
    assert "os" not in module


@pytest.mark.parametrize(
    ("laws", "constants", "form", "expected"),
    [
        ({"x": "a*x + b*x^2"}, {"a": 0.5, "b": -0.01}, "r*x*(1 - x/K)", {"r": 0.5, "K": 50}),
        ({"x": "a + b*x"}, {"a": 6, "b": -0.3}, "k*(m - x)", {"k": 0.3, "m": 20}),
        ({"x": "a*x + b*x^3"}, {"a": 1, "b": -4}, "r*x*(1 - (x/K)**2)", {"r": 1, "K": 0.5}),
        ({"x": "a*x + b*x*log(x)"}, {"a": 0.6, "b": -0.2}, "r*x*log(K/x)", {"r": 0.2, "K": np.exp(3)}),
        (
            {"x": "a*x + b*x^2 + c*x^3"},
            {"a": -1, "b": 0.6, "c": -0.05},
            "r*x*(x/A - 1)*(1 - x/K)",
            {"r": 1, "A": 2, "K": 10},
        ),
    ],
)
def test_familiar_forms_are_recovered(laws, constants, form, expected):
    short = factored(result_of(laws, constants))
    assert to_text(short.model.laws["x"]) == form
    assert short.parameters.estimate.to_dict() == pytest.approx(expected)


TERMS = ["1", "x", "y", "x*x", "x*y", "y^2", "x^3", "x^2*y", "sin(x)", "x*log(x)", "x/(1 + y)"]


@given(st.dictionaries(st.sampled_from(TERMS), st.floats(0.1, 3) | st.floats(-3, -0.1), min_size=1, max_size=4))
def test_factoring_never_changes_the_law(terms):
    law = " + ".join(f"c{index}*{term}" for index, term in enumerate(terms))
    result = result_of({"x": law, "y": "0"}, {f"c{index}": value for index, value in enumerate(terms.values())})
    model = short.model if (short := factored(result)) else result.model
    assert model.function()(0, [1.3, 0.7]) == pytest.approx(result.model.function()(0, [1.3, 0.7]))


def test_errors_of_factored_constants_follow_the_delta_method():
    table = factored(result_of({"x": "a*x + b*x^2"}, {"a": 2, "b": -0.5}, error=0.01)).parameters
    assert table.std_error["K"] == pytest.approx(np.hypot(0.01 / 0.5, 0.01 * 2 / 0.5**2))
    assert table.lower["K"] < 4 < table.upper["K"]


def test_units_of_constants_follow_from_the_law():
    laws = {"N": "r*N*(1 - N/K) - a*N*P/(h + N) + b*sin(w*t)", "P": "c*P^n"}
    model = model_of(laws, dict.fromkeys("rKahbwcns", 1.0), kind="sde", noise={"N": "s*N"})
    names = Notation(model.states, analysis=analysis_from({"units": {"N": "kg", "t": "day"}}))
    assert constant_units(model, names) == {
        "r": "day⁻¹",
        "K": "kg",
        "a": "kg [P]⁻¹ day⁻¹",
        "h": "kg",
        "b": "kg day⁻¹",
        "w": "day⁻¹",
        "n": "none",
        "s": "√day⁻¹",
    }


def test_a_unit_in_a_heading_is_taken_for_one_but_a_remark_is_not():
    names = Notation(["x (mm)", "v [m/s]", "T (°C)", "T (K)", "sales (north)"], analysis=analysis_from({"order": 2}))
    assert [names.unit(name) for name in names.states] == ["mm", "m/s", "°C", "K", None]
    assert [names.symbol(name).text for name in names.states] == ["x", "v", "x₁", "x₂", "x₃"]
    assert [names.titled(name) for name in names.states[::2]] == ["x (mm)", "T (°C)", "sales (north)"]
    assert str(names.formula("`x (mm)`'' = -2*`x (mm)'`")) == "x″ = −2·x′"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("dx = (0) dt + (0.3*x) dW", "dx = 0.3·x dW"),
        ("dx = (0) dt", "dx = 0"),
        ("dx = (1 - x) dt + (2) dW", "dx = (1 − x) dt + 2 dW"),
    ],
)
def test_a_table_prints_an_sde_without_empty_parts(text, shown):
    assert str(Notation(["x"]).formula(text)) == shown


@pytest.mark.parametrize(("step", "first"), [("QS", "2001Q2"), ("MS", "2001-04"), ("W-SUN", "2001-04-01")])
def test_a_date_is_as_fine_as_the_record(step, first):
    table = pd.DataFrame({"date": pd.date_range("2001-04-01", periods=12, freq=step), "x": np.sin(np.arange(12))})
    analysis = analysis_from({})
    assert Notation.of(prepare(table, analysis), analysis).moment(0) == first


def test_terms_that_nearly_cancel_keep_the_digits_of_their_sum():
    result = result_of({"x": "a*x + b*sin(x)"}, {"a": 1.222149, "b": -0.221612}, error=0.05)
    assert "1.222 " in result.latex()
    tied = replace(result, covariance=0.05**2 * np.array([[1, -0.999999], [-0.999999, 1]]))
    assert "1.22215" in tied.latex() and "0.22161" in tied.latex() and "{1.222}" in tied.latex(errors=True)


def test_a_long_law_is_divided_between_its_equations():
    parts = Equations((("a",) * 5, ("b",) * 5, ("c",) * 5, ("d",) * 25)).parts()
    assert ["".join(part.rows) for part in parts] == ["aaaaabbbbb", "ccccc", "d" * 20, "ddddd"]
    assert [part.name for part in parts] == ["law", "law-2", "law-3", "law-4"]
