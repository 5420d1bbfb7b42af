import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import empdyn
from empdyn.cli import main
from empdyn.spec.analysis import analysis_from
from empdyn.spec.file import settings_of
from empdyn.spec.stages import STAGES


@pytest.fixture
def call(project, monkeypatch):
    monkeypatch.chdir(project.parent)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_help_loads_no_heavy_library():
    code = "import sys, empdyn.cli; empdyn.cli.main(['--help'], standalone_mode=False); print(*sys.modules)"
    words = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split())
    assert {"run", "discover", "recovery", "site"} <= words
    assert not words & {"numpy", "pandas", "numba", "sympy", "pydantic", "papermill", "matplotlib"}


def test_discover_prints_equations_or_json_that_loads(call, tmp_path):
    assert call("discover", "analysis.yml").stdout.startswith("x[k+1] = 0.")
    text = call("discover", "growth.csv", "-p", "kind=map", "-p", "equations.x=a*x + b", "--json").stdout
    assert {"format_version", "kind", "equations", "diffusion", "findings"} <= set(json.loads(text))
    (tmp_path / "out.json").write_text(text)
    assert empdyn.load(tmp_path / "out.json").model.constants["b"] == pytest.approx(1, abs=0.1)


def test_init_writes_the_roles_and_never_replaces_a_file(call, project, make):
    make.growth(0.8).rename(columns={"x": "no: #1"}).assign(site="a").to_csv("odd.csv", index=False)
    assert "Set aside: site (text)" in call("init", "odd.csv", "-p", "search.degree=2").stdout
    analysis = analysis_from(settings_of("odd.yml"))
    assert (analysis.time, analysis.states, analysis.search.degree) == ("t", ["no: #1"], 2)
    assert analysis.data == str(project.with_name("odd.csv"))
    assert "odd.yml exists" in call("init", "odd.csv").stderr


def test_init_asks_for_a_time_that_is_not_clear(call, project, make):
    make.growth(0.8)[["x"]].to_csv("bare.csv", index=False)
    assert call("init", "bare.csv").exit_code == 0
    assert "Set `time` or `step`" in project.with_name("bare.yml").read_text()


@pytest.mark.parametrize("stage", STAGES)
def test_each_template_can_be_copied(call, project, stage):
    assert call("template", stage).exit_code == 0
    assert f'open_stage(folder, "{stage}")' in project.with_name(f"my-{stage}.py").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "growth.csv", "-p", "sed=1"], 'Did you mean "seed"?'),
        (["run", "growth.csv", "-p", "seed"], "KEY=VALUE"),
        (["run", "growth.csv", "--to", "htlm"], 'Did you mean "html"?'),
        (["run", "growth.csv", "--out", "growth.csv"], "Cannot write the report"),
        (["run", "absent.csv"], "Cannot read"),
        (["run", "absent.yml"], "Cannot read"),
        (["run", "growth.csv", "-p", "templates.explore=absent.py"], "Cannot read"),
        (["run", "growth.csv", "-p", "grid.sed=[1, 2]"], 'Did you mean "seed"?'),
        (["run", "growth.csv", "-p", "each_group=true"], "`group`"),
        (["discover", "growth.csv", "-p", "order=3"], '"order"'),
        (["verify", "."], "resolved.yml"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(call, project, arguments, message):
    before = set(project.parent.iterdir())
    result = call(*arguments)
    assert result.exit_code == 1 and result.stderr.startswith("Error: ") and message in result.stderr
    assert set(project.parent.iterdir()) == before
