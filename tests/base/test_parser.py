"""A user's formula is data: it never runs, never stalls the parser, and reads back as it was written."""

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from empdyn.base import limits
from empdyn.base.expression import UNARY, call, number, variable
from empdyn.base.formula import quoted, to_text
from empdyn.base.parser import parse, parse_operators
from empdyn.base.program import assemble
from empdyn.base.symbolic import to_sympy
from empdyn.errors import FormulaError

NAMES = ["x", "lambda", "cover (%)", "a|b", "año", "a`b", "pi", "exp"]
ROWS = np.random.default_rng(0).uniform(0.2, 2, (5, len(NAMES)))
trees = st.recursive(
    st.sampled_from(NAMES).map(variable) | st.floats(-1e6, 1e6).map(number),
    lambda inner: (
        st.builds(call, st.sampled_from([*UNARY, "neg"]), inner)
        | st.builds(call, st.sampled_from(["add", "sub", "mul", "div", "pow", "min", "max"]), inner, inner)
    ),
    max_leaves=8,
)


def values(node):
    return assemble([node], NAMES).evaluate(ROWS)


@given(trees)
def test_a_written_formula_reads_back(tree):
    try:
        again = parse(to_text(tree), NAMES)
    except FormulaError as error:
        assert "too large, or not real" in str(error)
        reject()
    np.testing.assert_allclose(values(again), values(tree), rtol=1e-6, atol=1e-9)


@given(st.text(min_size=1, max_size=30).filter(str.strip))
def test_any_name_can_be_quoted(name):
    assert parse(quoted(name), [name]) == variable(name)


@given(st.text(max_size=40) | st.text("x1.e+-*/^(),`' ", max_size=25))
def test_any_text_is_a_formula_or_a_clear_error(text):
    try:
        node = parse(text, ["x"])
    except FormulaError as error:
        assert str(error)
    else:
        assert parse(to_text(node), ["x"]).op


@pytest.mark.parametrize(
    ("text", "expected"),
    [("-2^2", -4), ("2^3^2", 512), ("2**-1", 0.5), ("1 - 2 - 3", -4), ("8/2/2", 2), ("1e-3*2", 0.002)],
)
def test_precedence(text, expected):
    assert values(parse(text, []))[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "x.real",
        "[x for x in x]",
        "9^9^9^9",
        "(" * 5000 + "x" + ")" * 4000,
        "-" * 5000 + "x",
        "x" + "^x" * 900,
        "x" + " + x" * limits.MAX_FORMULA_NODES,
    ],
    ids=lambda text: text[:12],
)
def test_code_and_runaway_formulas_are_refused(text):
    with pytest.raises(FormulaError):
        parse(text, ["x"])


def test_a_tower_of_powers_does_not_stall_sympy():
    assert to_sympy(parse("(9*x)^(9^9) + x^x^x^x", ["x"])).free_symbols


def test_operators_that_double_in_size_are_refused():
    definitions = ["f0(u) = u*u", *(f"f{n + 1}(u) = f{n}(f{n}(u))" for n in range(30))]
    with pytest.raises(FormulaError):
        parse_operators(definitions)
