from pathlib import Path
from typing import get_args

import matplotlib
import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from output.made import result_of

import empdyn
from empdyn.errors import SettingError
from empdyn.output.plots import theme
from empdyn.output.words import METHODS
from empdyn.spec.data import Method


@pytest.fixture(scope="module")
def result():
    table = pd.read_csv(Path(__file__).resolve().parents[2] / "analyses/data/beetles.csv")
    return empdyn.fit({"N": "N*exp(r*(1 - N/K))"}, table, time="generation", kind="map", labels={"N": "Adults"})


def test_jupyter_shows_typeset_equations_tables_and_figures(result):
    def shown(thing):
        return DisplayFormatter().format(thing)[0]

    assert r"\begin{aligned}" in shown(result.model)["text/markdown"]
    assert "95% interval" in shown(result)["text/markdown"] and "$K$" in shown(result.table())["text/markdown"]
    assert "<svg" in shown(result.plot())["image/svg+xml"]


def test_the_fit_is_drawn_from_the_result_and_leaves_matplotlib_alone(result):
    before = dict(matplotlib.rcParams)
    (panel,) = result.plot().axes
    assert panel.get_ylabel() == "Adults"
    np.testing.assert_array_equal(panel.lines[0].get_ydata(), result.series.values[:, 0])
    np.testing.assert_array_equal(panel.lines[1].get_ydata(), result.fitted[:, 0])
    assert dict(matplotlib.rcParams) == before


def test_what_the_library_returns_can_be_plotted(result):
    times = np.linspace(0, 6, 40)
    assert result.plot("residuals").name == "residuals"
    assert result.plot(empdyn.forecast(result, 5)).name == "forecast"
    assert result.plot(empdyn.behaviour(result)).name == "portrait"
    assert empdyn.plot(empdyn.sweep(result, "r", 1, 3)).name == "sweep"
    assert empdyn.plot(empdyn.compare_with_data(result)).name == "simulation"
    assert empdyn.plot(empdyn.differentiate(np.sin(times), times)).name == "derivative"
    assert empdyn.plot(empdyn.compare_derivatives(np.sin(times), times)).name == "methods"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result: result.plot("fti"), 'Did you mean "fit"'),
        (lambda result: result.plot("front"), "needs a search"),
        (lambda result: result.plot(3), "has no plot"),
        (lambda result: empdyn.plot(empdyn.behaviour(result)), "needs the result"),
        (lambda result: result.table("constant"), 'Did you mean "constants"'),
        (lambda result: result.function()(0, [1, 2]), "takes 1 number"),
    ],
)
def test_a_wrong_request_is_explained(result, call, message):
    with pytest.raises(SettingError, match=message):
        call(result)


def test_a_long_series_is_thinned_and_keeps_its_extremes():
    result = result_of({"x": "a*x"}, {"a": -1}, rows=200_000)
    result.fitted[123_457, 0] = 2.5
    figure = result.plot()
    dots, line = (each.get_ydata() for each in figure.axes[0].lines[:2])
    assert len(dots) < 600 and dots.max() == result.series.values.max()
    assert len(line) < 1600 and line.max() == 2.5
    assert len(figure._repr_svg_()) < 200_000


def test_a_legend_keeps_a_name_that_starts_with_an_underscore():
    figure, panels = theme.grid("test", "", 1)
    for name in ("_a", "b"):
        panels[0].plot([0, 1], label=theme.entry(name))
    theme.legend(figure, panels)
    assert [text.get_text().strip("\u200b") for text in figure.legends[0].texts] == ["_a", "b"]


def test_every_method_of_differentiation_has_its_words():
    assert set(get_args(Method)) <= set(METHODS)
