from pathlib import Path

import pytest

from empdyn.errors import SettingError
from empdyn.spec.analysis import analysis_from, dotted_keys
from empdyn.spec.file import overridden, parse, parse_overrides, settings_of
from empdyn.spec.reference import reference


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("states: [no, y, on, 010, 1.10, true]", {"states": ["no", "y", "on", "010", "1.10", "true"]}),
        ("units: {no: 1e3, 2020: on}", {"units": {"no": "1e3", "2020": "on"}}),
        ("step: 1e-3\nseed: 010", {"step": 0.001, "seed": 10}),
        ("title: 2024-01-05\ntime: 12:30", {"title": "2024-01-05", "time": "12:30"}),
        ("search: {delays: Yes, explicit_time: off}", {"search": {"delays": True, "explicit_time": False}}),
        ("order: '2'\nformat_version: \"1\"", {"order": 2, "format_version": 1}),
        ("missing: -999,0, n/a", {"missing": ["-999,0", "n/a"]}),
        ("search.forbidden.x: min(x, max(y, 1)), y", {"search": {"forbidden": {"x": ["min(x, max(y, 1))", "y"]}}}),
        ("states: prey, predator", {"states": ["prey", "predator"]}),
        ("states: 'Sales, net'\nauthors: Doe, J.", {"states": "Sales, net", "authors": "Doe, J."}),
        ("search.degree: 2\nsearch:\n  parsimony: .5", {"search": {"degree": 2, "parsimony": 0.5}}),
        ("inputs:\nsearch:\n  # degree: 2\nseed: 1", {"seed": 1}),
        ("bounds: {r: [−1, null]}", {"bounds": {"r": [-1, None]}}),
        (
            "grid: {states: [[no], [y]], search.degree: [1]}",
            {"grid": {"states": [["no"], ["y"]], "search.degree": [1]}},
        ),
        ("\ufeff---\r\ntime: t  # years\r\n".encode(), {"time": "t"}),
        ("time: année".encode("utf-16"), {"time": "année"}),
    ],
)
def test_values_are_read_as_the_schema_expects(text, expected):
    assert parse(text) == expected
    analysis_from(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\ntime: t\nseed: 2", 'line 3: "seed" is given twice'),
        ("search:\n\tdegree: 2", "line 2.*not tabs"),
        ("title: Lynx: a study", "line 1.*quotes"),
        ("equations: {x: a*lag(x, 2)}", "holds a comma"),
        ("time:\xa0t\nseed: 1".encode(), "no-break"),
        ("search:\n\xa0\xa0degree: 2", "line 2.*no-break"),
        ("time = t", "key: value"),
        ("", "key: value"),
        ("format_version: 2\nnew_key: 1", "Upgrade"),
        ("time: année".encode("cp1252"), "not UTF-8"),
        ("states: &a [*a]", "nested too deeply"),
        ("serch: {degree: 2}", 'Did you mean "search"'),
        ("degree: 2", 'Did you mean "search.degree"'),
    ],
)
def test_a_faulty_file_names_the_cause(text, message):
    with pytest.raises(SettingError, match=message):
        analysis_from(parse(text))


def test_a_python_tag_builds_nothing():
    assert parse("states: !!python/object/apply:os.getcwd []") == {"states": []}


def test_overrides_are_laid_over_the_file_key_by_key(tmp_path, monkeypatch):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.yml").write_text("data: d.csv\ntime: t\nsearch: {degree: 2, iterations: 3}\nunits: {x: m}")
    monkeypatch.chdir(tmp_path)
    pairs = ["search.degree=3", "time=", "title=[Draft] a: b #1", "states=x,no", "units.Sepal.Length=cm"]
    pairs += ["equations.x=a*lag(x, 2)", "inputs=[u, v]", "templates.explore=mine.py", "by_run=true"]
    assert settings_of("sub/a.yml", parse_overrides(pairs)) == {
        "data": str(tmp_path / "sub/d.csv"),
        "search": {"degree": 3, "iterations": 3},
        "units": {"x": "m", "Sepal.Length": "cm"},
        "title": "[Draft] a: b #1",
        "states": ["x", "no"],
        "equations": {"x": "a*lag(x, 2)"},
        "inputs": ["u", "v"],
        "templates": {"explore": str(tmp_path / "mine.py")},
        "by_run": True,
    }


def test_a_key_laid_over_a_short_form_keeps_it():
    settings = parse("forecast: 1e1\nappendix: no\nderivative: spline")
    analysis = analysis_from(overridden(settings, parse_overrides(["forecast.paths=7", "derivative.order=3"])))
    assert (analysis.forecast.horizon, analysis.forecast.paths, analysis.appendix.replicates) == (10, 7, 0)
    assert (analysis.derivative.method, analysis.derivative.order) == ("spline", 3)


def test_the_reference_page_is_current_and_whole():
    page = reference()
    assert [key for key in dotted_keys() if f"`{key}`" not in page.replace(".NAME", "")] == []
    saved = (Path(__file__).parents[2] / "docs/settings.md").read_text("utf-8")
    assert saved == page, "Run: python -m empdyn.spec.reference > docs/settings.md"
