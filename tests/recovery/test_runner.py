"""The command: saving, resuming, counting failures and summing up."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import empdyn
from empdyn.cli import main
from empdyn.errors import EmpdynError
from empdyn.recovery import results, runner, session
from empdyn.recovery.benchmarks.scaling import COMMANDS, FUNCTIONS
from empdyn.recovery.files import built_in
from empdyn.recovery.statistics import text_of
from empdyn.recovery.suite import Plan, load_suite
from empdyn.recovery.summary import tables_of, targets_of
from empdyn.toolchain.files import shipped

SUITE = """
title: Toy
benchmark: toy
systems: [a, b]
conditions: {level: [1, 2]}
seeds: 2
methods: {first: {}, second: {factor: 3}}
quick: {systems: [a], seeds: 1, methods: [first]}
tables: [{by: [method], show: {Good: share good, Value: median value}}]
"""
DECAY = """
decay:
  equations: {x: -k*x}
  constants: {k: [0.5, 1]}
  start: {x: [1, 2]}
  duration: 4
  rows: 60
"""


@pytest.fixture
def toy(command, monkeypatch):
    """A benchmark that records its calls, and raises `trouble[n]` on the nth."""
    state = SimpleNamespace(calls=[], trouble={})

    def run(case):
        state.calls.append((case.method, case.name, case.conditions["level"], case.seed))
        if len(state.calls) in state.trouble:
            raise state.trouble[len(state.calls)]
        return {"good": True, "value": case.conditions["level"] * case.options.get("factor", 1)}

    monkeypatch.setattr(runner, "module_of", lambda package, name: SimpleNamespace(run=run))
    monkeypatch.setattr(runner, "code_digest", lambda: "old")
    monkeypatch.setattr(session, "_isolated", runner.run_job)
    Path("toy.yml").write_text(SUITE)
    return state


def saved(method, folder="results"):
    return json.loads(Path(f"recovery/{folder}/toy/{method}.json").read_text())


def test_every_case_is_saved_with_its_cost_and_provenance(command, toy):
    command("toy.yml")
    file = saved("second")
    assert len(set(toy.calls)) == 16 and {row["value"] for row in file["rows"]} == {3, 6}
    assert file["command"] == "empdyn recovery toy.yml --method second"
    assert {"python", "numpy", "empdyn"} <= set(file["versions"]) and "cores" in file["hardware"]
    assert all(row["memory_mb"] > 10 and {"seconds", "cpu_seconds"} <= set(row) for row in file["rows"])


def test_an_interrupted_run_resumes_and_leaves_the_saved_file_whole(command, toy, monkeypatch):
    command("toy.yml", "-m", "first")
    before = saved("first")
    monkeypatch.setattr(runner, "code_digest", lambda: "new")
    toy.calls.clear()
    toy.trouble[4] = KeyboardInterrupt()
    command("toy.yml", "-m", "first")
    assert saved("first") == before
    with Path("recovery/results/toy/.first.part").open("a") as journal:
        journal.write('\n[{"system": "a", "se')
    assert "3 cases were already done" in command("toy.yml", "-m", "first")
    assert len(toy.calls) == 9 and saved("first")["code"] == "new"


def test_results_are_reused_only_while_the_code_and_options_stand(command, toy, monkeypatch):
    command("toy.yml")
    command("toy.yml")
    assert len(toy.calls) == 16
    Path("toy.yml").write_text(SUITE.replace("factor: 3", "factor: 4"))
    command("toy.yml")
    assert len(toy.calls) == 24
    command("toy.yml", "--again", "-m", "first")
    assert len(toy.calls) == 32
    monkeypatch.setattr(runner, "code_digest", lambda: "new")
    command("toy.yml")
    assert len(toy.calls) == 48


def test_one_method_is_rerun_and_the_other_is_kept_and_shown(command, toy, monkeypatch):
    command("toy.yml")
    kept = saved("second")
    monkeypatch.setattr(runner, "code_digest", lambda: "new")
    assert "second" in command("toy.yml", "-m", "first")
    assert saved("second") == kept and saved("first")["code"] == "new"


def test_part_of_a_suite_never_replaces_its_published_results(command, toy):
    command("toy.yml")
    whole = saved("first")
    command("toy.yml", "-m", "first", "-s", "b", "--seeds", 1, "-c", "level=5,7")
    assert saved("first") == whole
    assert [(row["system"], row["level"]) for row in saved("first", "trials")["rows"]] == [("b", 5), ("b", 7)]


def test_a_file_named_like_a_built_in_suite_never_replaces_its_results(command, toy):
    Path("tuning.yml").write_text(SUITE)
    command("tuning.yml", "-c", "level=1e-3")
    command("tuning.yml")
    assert not Path("recovery/results").exists() and toy.calls[0][2] == 0.001


def test_a_failure_is_counted_is_tried_again_and_fails_the_quick_tier(command, toy):
    toy.trouble = {1: ValueError("no luck"), 10: ValueError("no luck")}
    printed = command("toy.yml", "-m", "first")
    assert "87.5%" in printed and "1 of 8" in printed and "ValueError: no luck" in printed
    assert "Failed" not in command("toy.yml", "-m", "first") and len(toy.calls) == 9
    with pytest.raises(EmpdynError, match="1 of 2 cases failed"):
        command("toy.yml", "--quick")


def test_a_peer_that_is_not_installed_is_skipped_not_failed(command, toy):
    toy.trouble = dict.fromkeys((1, 10), ModuleNotFoundError(name="peer"))
    assert "Skipping first" in command("toy.yml")
    assert not Path("recovery/results/toy/first.json").exists() and len(saved("second")["rows"]) == 8
    with pytest.raises(EmpdynError, match="needs the module peer"):
        command("toy.yml", "-m", "first")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tunning"], 'Did you mean "tuning"'),
        (["tuning", "-m", "opron"], 'Did you mean "operon"'),
        (["tuning", "-s", "solo"], 'Did you mean "solow"'),
        (["tuning", "-c", "nois=1"], 'Did you mean "noise"'),
        (["tuning", "-c", "noise"], "noise=VALUE"),
        (["tuning", "-c", "noise=-1"], "greater than or equal to 0"),
        (["tuning", "--seeds", 1_000_000], "more than"),
        (["length", "--quick"], "no quick tier"),
    ],
)
def test_bad_arguments_are_refused_before_anything_runs(command, arguments, message):
    with pytest.raises(EmpdynError, match=message):
        command(*arguments)
    assert not list(Path().iterdir())


def test_an_absent_outside_catalogue_is_asked_for(command, monkeypatch, tmp_path):
    monkeypatch.setenv("EMPDYN_OUTSIDE_DATA", str(tmp_path))
    with pytest.raises(EmpdynError, match="--catalogue"):
        command("odebench")


def test_a_few_lines_of_yaml_are_a_benchmark(command):
    Path("mine.yml").write_text(DECAY)
    command("mine.yml", "--seeds", 1, "-c", "noise=0.01")
    (ours,), (ceiling,) = (results.read(Path(f"recovery/trials/mine/{m}.json")).rows for m in ("empdyn", "ceiling"))
    assert ours["generalization"] and ours["equations"]["x"]
    assert ceiling["exact"] and ceiling["coefficient_error"] < 0.02


@pytest.mark.parametrize("method", ["pysindy-default", "pysindy-tuned", "pysindy-weak", "pysindy-ensemble", "operon"])
def test_each_peer_recovers_an_easy_law(command, method):
    pytest.importorskip("pyoperon" if method == "operon" else "pysindy")
    Path("mine.yml").write_text(DECAY)
    command("held-out", "--catalogue", "mine.yml", "-m", method, "--seeds", 1, "-c", "noise=0.001")
    (row,) = results.read(Path(f"recovery/trials/held-out/{method}.json")).rows
    assert row["reconstruction"], row


def test_counts_are_means_over_seeds_and_a_failure_spoils_a_target():
    rows = pd.DataFrame(
        [
            {"method": "a", "seed": 0, "good": True, "seconds": 1.0},
            {"method": "a", "seed": 0, "good": True, "seconds": 3.0},
            {"method": "a", "seed": 1, "good": True, "seconds": 2.0},
            {"method": "a", "seed": 1, "failure": "error"},
            {"method": "b", "seed": 0, "good": False, "seconds": 8.0},
        ]
    )
    assert text_of(rows[rows.method == "a"], "count good") == "1.5 of 2"
    targets = [
        {"what": "", "where": {"method": "a"}, "measure": "share good", "at_least": 0.75},
        {"what": "", "where": {"method": "a"}, "measure": "median seconds", "at_most": 5},
        {"what": "", "where": {"method": "b"}, "over": {"method": "a"}, "measure": "median seconds", "at_most": 3},
        {"what": "", "where": {"method": "c"}, "measure": "share good", "at_least": 0},
    ]
    verdicts = targets_of(Plan(title="", methods=["a", "b"], targets=targets), rows)
    assert list(verdicts.Outcome) == ["met", "missed", "missed", "not run"]
    assert list(verdicts.Measured) == ["75%", "2, with 1 failed", "4", "–"]


@pytest.mark.parametrize("name", built_in("suites"))
def test_every_suite_is_valid_and_its_saved_results_are_whole(name):
    suite = load_suite(name)
    found = results.saved_results(shipped("recovery") / "results", suite)
    rows = results.as_table({method: each.rows for method, each in found.items()})
    assert bool(tables_of(suite.plan, rows)) == bool(found)
    for method in suite.plan.methods if suite.is_available else ():
        cases = suite.cases(method)
        assert cases
        if method in found:
            assert len({row["case"] for row in found[method].rows}) == len(cases), method


def test_the_speed_table_has_every_public_function_and_command():
    timed = {name.partition(" (")[0] for name in load_suite("scaling").plan.systems}
    assert timed >= {*FUNCTIONS, *COMMANDS}
    functions = {name for name in empdyn.__all__ if name.islower()}
    assert functions - timed == {"run", "run_batch", "verify"}
    commands = {name.split()[1].rstrip(",") for name in timed if name.startswith("empdyn ")}
    assert commands >= set(main.list_commands(None))


def test_help_loads_no_heavy_library():
    script = "import sys, empdyn.recovery.commands; print(sorted({'numpy', 'pandas', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
