import numpy as np
import pandas as pd
import pytest

from empdyn.base.parser import parse_known
from empdyn.recovery.forms import constant_errors

POINTS = pd.DataFrame(np.random.default_rng(0).uniform(0.2, 3, (200, 2)), columns=["x", "y"])


def errors(true, found, **options):
    return constant_errors(parse_known(true, "xy"), parse_known(found, "xy"), POINTS, **options)


@pytest.mark.parametrize(
    ("true", "found"),
    [
        ("2*x*(1 - x/4)", "1.9*x - 0.52*x^2"),
        ("3/(1 + (x/2)^2) - y", "12.5/(4.2 + x^2) - 1.02*y"),
        ("x^2/(x^2 + 1)", "0.97*x^2/(1.1 + x^2)"),
        ("2*x/(1 + x/3)", "5.5*x/(2.6 + x)"),
        ("0.3*x*(1 - (x/2)^2.5)", "0.31*x - 0.05*x^3.6"),
        ("sin(2*x)", "2.1*sin(x)*cos(x)"),
        ("1/(1 + 1.6*exp(-1.04*x)) - 0.5", "-0.48 + 0.95/(1 + exp(-1.1*(x - 0.4)))"),
        ("2*(exp(-x*1.2) - 1)", "-1.9 + 2.05*exp(-1.15*x)"),
        ("0.032*x*log(2.29*x)", "0.03*x*log(x) + 0.027*x"),
        ("-2.2e-6*x/(0.5 + x)", "-2e-6*x/(0.4 + x)"),
        ("0", "0"),
    ],
)
def test_one_form_is_recognised_however_it_is_written(true, found):
    assert errors(true, found) is not None


@pytest.mark.parametrize(
    ("true", "found"),
    [
        ("x*y - 2*y", "x*y - 2*y + 1e-12*x^2"),
        ("x*y - 2*y", "x*y"),
        ("x*y - 2*y", "x*y^2 - 2*y"),
        ("sin(x)", "sin(1.01*x)"),
        ("sin(x)", "x - 0.16*x^3"),
        ("sqrt(x)", "x^0.49"),
        ("x/(2 + x)", "1 - exp(-0.4*x)"),
        ("x/(2 + x)", "0.5*x/(1.5 + x) + 0.5*x/(2.5 + x)"),
        ("x", "0"),
        ("0", "1e-9"),
    ],
)
def test_another_form_is_refused_however_near_it_is(true, found):
    assert errors(true, found) is None


def test_errors_are_those_of_the_found_constants():
    assert sorted(errors("2*x*(1 - x/4)", "2.2*x - 0.49*x^2")) == pytest.approx([0.02, 0.1])


def test_a_noise_amplitude_has_no_sign_and_may_stand_under_a_root():
    assert errors("0.3*x", "-0.31*x", signless=True) is not None
    assert errors("0.3*x", "sqrt(0.1*x^2)", signless=True) is not None
    assert errors("0.3*x", "sqrt(0.01 + 0.1*x^2)", signless=True) is None
    assert errors("0.3*sqrt(1 + x^2)", "sqrt(0.08 + 0.1*x^2)", signless=True) is not None
