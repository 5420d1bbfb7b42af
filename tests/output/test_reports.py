"""The shipped templates, run in this process on each kind of problem."""

import re
from pathlib import Path
from types import SimpleNamespace

import jupytext
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy.integrate import solve_ivp

import empdyn
from empdyn.errors import SettingError
from empdyn.output import page
from empdyn.pipeline import stage
from empdyn.spec.analysis import analysis_from
from empdyn.spec.file import settings_of
from empdyn.spec.stages import STAGES

ROOT = Path(__file__).resolve().parents[2]
PREY, PREDATORS = "GDP ($bn) $x", "_a|b <b>" + "long_" * 9


def assert_labels_fit(figure):
    """Measured by matplotlib itself: nothing leaves the figure, and no panel's labels reach into another panel."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    frame = figure.bbox.padded(1)
    for artist in [*figure.axes, *figure.legends]:
        box = artist.get_tightbbox(renderer)
        assert frame.contains(*box.min) and frame.contains(*box.max), (figure.name, box, frame)
        assert not any(box.padded(-1).overlaps(other.bbox) for other in figure.axes if other is not artist), figure.name


@pytest.fixture
def report(tmp_path, monkeypatch):
    """A function from settings to the report's Markdown, having checked what must hold for every report."""
    monkeypatch.chdir(tmp_path)
    shown, saved, save_figure = [], {}, page.Page.figure

    def checked(self, figure, name, caption):
        assert_labels_fit(figure)
        return save_figure(self, figure, name, caption)

    def compute(name, function, *arguments):
        return saved.setdefault(name, function(*arguments))

    def run(table=None, **settings):
        if table is not None:
            table.to_csv(settings.setdefault("data", str(tmp_path / "data.csv")), index=False)
        analysis = analysis_from({"appendix": 0, **settings})
        here = SimpleNamespace(analysis=analysis, figure_formats=(), compute=compute, load=saved.get, get=saved.get)
        monkeypatch.setattr(stage, "open_stage", lambda *_: here)
        for name in STAGES:
            names = {}
            for cell in jupytext.read(ROOT / "templates" / f"{name}.py").cells:
                exec(cell.source, names) if cell.cell_type == "code" else shown.append(cell.source)
        text = "\n\n".join(shown)
        labels = re.findall(r"\{#((?:fig|tbl|eq)-[\w-]+)", text)
        sources = re.findall(r"@\w+\{(\w+),", (ROOT / "templates/assets/references.bib").read_text("utf-8"))
        assert len(labels) == len(set(labels))
        assert set(re.findall(r"(?<!\\)@([\w-]*\w)", text)) <= {*labels, *sources}
        assert all(Path(path).is_file() for path in re.findall(r"[(`]((?:figures|tables)/[\w.-]+)", text))
        assert not re.findall(r".*\b(?:nan|NaN|None|np\.float64)\b.*", text)
        assert "not a causal claim" in text
        return text

    monkeypatch.setattr(page, "display", lambda markdown: shown.append(markdown.data))
    monkeypatch.setattr(page.Page, "figure", checked)
    return run


def example(name, **changes):
    return settings_of(ROOT / "analyses" / f"{name}.yml") | changes


def test_a_search_with_runs_an_input_outliers_and_awkward_names(report):
    rng, times, runs = np.random.default_rng(0), np.arange(50) * 0.25, []

    def rates(t, s):
        return s[0] - 0.5 * s[0] * s[1] + 0.3 * np.sin(t), 0.25 * s[0] * s[1] - 0.75 * s[1]

    for label, start in (("=1+1", [2, 1]), ("_two", [4, 2])):
        values = solve_ivp(rates, times[[0, -1]], start, t_eval=times, rtol=1e-9).y * rng.lognormal(0, 0.01, (2, 50))
        values[0, 17] *= 10
        runs.append(pd.DataFrame({"t": times, PREY: values[0], PREDATORS: values[1], "u": np.sin(times), "run": label}))
    text = report(
        pd.concat(runs),
        group="run",
        inputs="u",
        units={"t": "day", PREY: "kg"},
        explore={"hypotheses": "# @prey cycle"},
        hypotheses={"a|b": {PREY: f"a*`{PREY}`", PREDATORS: f"-b*`{PREDATORS}`"}},
        forecast={"horizon": 3, "scenarios": {"_more": {"inputs": {"u": 2}}}},
        validation={
            "folds": 2,
            "sweep": {"u": [-1, 1]},
            "sweep_points": 7,
            "draws": "posterior",
            "expect": {"stable": 5},
        },
        figure_formats="pdf",
    )
    assert "does not behave as expected" in text and "Crosses are outliers" in text
    assert "#eq-factored" in text and "day⁻¹" in text and "#tbl-hypotheses" in text and "#fig-draws-1" in text
    assert PREY not in text and PREDATORS not in text
    assert set(pd.read_csv("tables/outliers.csv").run) == {"'=1+1", "_two"}
    assert set(pd.read_csv("tables/forecast.csv").scenario) == {"baseline", "_more"}
    assert Path("figures/fit.pdf").read_bytes().startswith(b"%PDF")
    assert not [path for path in Path("figures").glob("*.svg") if "<image" in path.read_text("utf-8")]


def test_a_specified_sde_with_dates(report):
    text = report(**example("treasury-bill", validation={"folds": 2, "paths": 50}))
    assert r"\kappa" in text and "Itô" in text and "1959-01-01" in text
    assert all(f"#fig-{name}" in text for name in ("moments", "diffusion", "forecast"))
    assert "What to try next" in text and "passed every check" not in text


def test_a_specified_map_with_its_recovery_test(report):
    text = report(**example("beetles", appendix=2, validation={"bootstrap": 10, "sweep": {"r": [1, 3]}}))
    assert "N_{k+1}" in text and "period doubling" in text and "#tbl-bootstrap" in text
    assert "*Recovery test.*" in text and "#tbl-recovered-constants" in text


def test_a_law_that_diverges_fitted_to_a_derivative(report):
    times = np.linspace(0, 0.8, 40)
    table = pd.DataFrame({"t": times, "x": np.random.default_rng(0).lognormal(0, 0.002, 40) / (1 - times)})
    text = report(table, equations={"x": "a*x^2"}, against="derivative", derivative="tvr", forecast={"until": 2})
    assert re.search(r"in the forecast it diverges near t = (0\.9|1)", text, re.IGNORECASE)
    assert "#fig-tvr" in text and "#tbl-gls" in text


def test_a_failed_search_claims_nothing(report):
    text = report(pd.DataFrame({"t": range(80), "x": np.random.default_rng(0).normal(size=80)}), appendix=2)
    assert "**No law was found.**" in text
    assert not re.search("The law holds|passed every check|The search selected|firmly supported", text)


def test_a_misfit_overrides_everything(report):
    table = pd.read_csv(ROOT / "analyses/data/pendulum.csv")
    text = report(table[::3], order=2, equations={"theta": "-k*theta - c*theta'"}, validation={"folds": 0})
    assert "**Do not rely on this law.** It does not fit the data" in text


def test_an_unobserved_state(report):
    def rates(_, s):
        return -1.6 * s[0] * s[1], 1.6 * s[0] * s[1] - 0.45 * s[1]

    days = np.arange(15.0)
    ill = solve_ivp(rates, [0, 14], [0.99, 0.01], t_eval=days).y[1] + np.random.default_rng(0).normal(0, 0.005, 15)
    equations = {"S": "-beta*S*I", "I": "beta*S*I - gamma*I"}
    text = report(pd.DataFrame({"day": days, "I": ill}), equations=equations, initial={"S": 0.99}, forecast=5)
    assert "A state with no points is unobserved" in text


def test_a_label_for_no_column_is_refused(report):
    with pytest.raises(SettingError, match='`labels` names "pray".*Did you mean "prey"'):
        report(**example("predator-prey", labels={"pray": "Prey"}))


@pytest.mark.parametrize("path", sorted((ROOT / "analyses").glob("*.yml")), ids=lambda path: path.stem)
def test_each_example_finds_a_law(path):
    settings = settings_of(path)
    result = empdyn.discover(settings.pop("data"), **settings)
    assert len(result.parameters) and "nothing_found" not in {finding.code for finding in result.findings}


def test_a_failed_search_says_what_pattern_it_leaves(report):
    times = np.arange(120) / 8
    swing = np.exp(-times / 8) * np.cos(2 * times) + np.random.default_rng(0).normal(0, 0.02, 120)
    text = report(pd.DataFrame({"t": times, "x": swing}), kind="ode", search={"degree": 2}, validation={"folds": 0})
    verdict = re.search(r"\*\*No law was found.*\n\n(.*)", text)[1]
    assert "leaves a pattern" in verdict and re.search("`order(: |=)2`", verdict) and "What to try next" in text
