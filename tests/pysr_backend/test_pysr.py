"""The tests marked `julia` share one worker process, which takes a minute to start. Run them in one pytest process."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import empdyn
from empdyn.base.expression import UNARY, names, variable, walk
from empdyn.base.parser import parse_operators
from empdyn.base.program import assemble
from empdyn.discovery.pysr import propose, search
from empdyn.discovery.pysr.process import WORKER
from empdyn.discovery.pysr.translation import BUILT_IN, from_pysr, julia_definition
from empdyn.spec.analysis import analysis_from
from empdyn.toolchain import julia
from empdyn.toolchain.files import shipped

LEAVES = [variable("a"), variable("b")]
ROWS = np.random.default_rng(0).uniform(0.5, 3, (200, 2))
# One set of operators for every real search, because Julia compiles the search again for each set.
SEARCH = {"operators": ["/", "cos"], "custom_operators": ["hill(u) = u^2/(1 + u^2)"], "iterations": 5}


@pytest.fixture(scope="module")
def backend():
    yield julia.setup()
    WORKER.stop()


def errors(front, rows, target):
    return np.abs(assemble(front, ["a", "b"]).evaluate(rows) - target[:, None]).max(axis=0)


@pytest.mark.julia
def test_the_heavy_half_decides_the_law(backend):
    a, b = ROWS.T
    laws, even = (2.5 * a * b, 4 * a / b), np.arange(200) % 2 == 0
    analysis = analysis_from({"search": SEARCH})
    for heavy, law, other in ((even, *laws), (~even, *laws[::-1])):
        front = propose(ROWS, np.where(even, *laws), np.where(heavy, 1000, 1e-6), LEAVES, analysis)
        assert errors(front, ROWS, law).min() < 1e-3 and errors(front, ROWS, other).min() > 1
    assert front == propose(ROWS, np.where(even, *laws), np.where(heavy, 1000, 1e-6), LEAVES, analysis)
    assert "julia" not in sys.modules and "juliacall" not in sys.modules


@pytest.mark.julia
def test_its_front_is_judged_and_comes_out_as_an_ordinary_model(backend, monkeypatch):
    fronts, ask = [], WORKER.ask
    monkeypatch.setattr(WORKER, "ask", lambda request: fronts.append(ask(request)) or fronts[-1])
    times = np.linspace(0, 10, 60)
    sizes = 10 / (1 + 19 * np.exp(-0.9 * times)) + np.random.default_rng(1).normal(0, 0.03, 60)
    result = empdyn.discover(pd.DataFrame({"t": times, "N": sizes}), kind="ode", backend="pysr", search=SEARCH)
    assert fronts and all(fronts)
    assert result.model.simulate({"N": 0.5}, [0, 3, 30])["N"].tolist() == pytest.approx([0.5, 4.39, 10], rel=0.03)


@pytest.mark.julia
def test_the_operators_mean_the_same_in_julia(backend):
    program = shutil.which("julia", path=backend.environment["PATH"]) or pytest.skip("the pysr extra hides its Julia")
    [own] = parse_operators(["mixed(u, v) = -min(u, v)^2/(1e-3 + max(u, 2)) - log(v)"]).values()
    name, definition = julia_definition(own)
    operators, points = {**BUILT_IN, name: own}, [(u, v) for u in (-2.0, 0.0, 0.7) for v in (-1.0, 0.5, 2.0)]
    calls = [f"println({f}{str(p[: len(o.arguments)])})" for f, o in operators.items() for p in points]
    source = "\n".join([(shipped("julia") / "operators.jl").read_text(), definition, *calls])
    printed = subprocess.run([program, "-e", source], env=backend.environment, capture_output=True, check=True).stdout
    ours = assemble([each.body for each in operators.values()], ["u", "v"]).evaluate(points)
    assert len(operators) == len(UNARY) + 2
    np.testing.assert_allclose(np.array(printed.split(), float), ours.T.ravel(), rtol=1e-12)


def test_a_missing_backend_is_never_replaced_in_silence(tmp_path, monkeypatch):
    monkeypatch.setenv("EMPDYN_CACHE", str(tmp_path))
    monkeypatch.setattr(julia, "find_spec", lambda name: None)
    monkeypatch.setattr(WORKER, "_process", None)
    table = pd.DataFrame({"t": np.arange(30.0), "x": np.exp(-np.arange(30) / 10) + ROWS[:30, 0] / 50})
    for kind in ("auto", "ode", "sde", "map"):
        with pytest.raises(empdyn.EmpdynError, match="empdyn setup julia"):
            empdyn.discover(table, kind=kind, backend="pysr")


def test_every_setting_is_sent_and_a_checkpoint_spares_a_second_search(tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(WORKER, "ask", lambda request: sent.append(request) or ["(x0 * 2.0)"])
    settings = SEARCH | {"population": 9, "max_complexity": 11, "parsimony": 3, "time_limit": 7, "restarts": 2}
    settings["checkpoint"] = str(tmp_path / "saved")
    for seed in (1, 1, 2):
        front = propose(ROWS, ROWS[:, 0], ROWS[:, 1], LEAVES, analysis_from({"search": settings, "seed": seed}))
    assert len(sent) == len({each["options"]["random_state"] for each in sent}) == 4
    options = sent[0]["options"]
    assert [options[key] for key in ("population_size", "niterations", "maxsize", "timeout_in_seconds")] == [
        9,
        5,
        11,
        7,
    ]
    assert options["parsimony"] == 3 * search.PARSIMONY and options["binary_operators"] == ["+", "-", "*", "/"]
    assert options["unary_operators"] == ["empdyn_cos", sent[0]["definitions"][0].partition("(")[0]]
    np.testing.assert_allclose(sent[0]["weights"], ROWS[:, 1] / ROWS[:, 1].mean())
    assert errors(front, ROWS, 2 * ROWS[:, 0]) < 1e-12


def test_numbers_become_constants_except_those_of_an_operator():
    operators = parse_operators(["hill(u) = u^2/(1 + u^2)"])
    node = from_pysr("(hill(x1 * -1.5e-3) + x0)", LEAVES, operators)
    assert names([node], "var") == ("b", "a")
    assert {(each.op, each.value) for each in walk(node) if each.value} == {("par", -1.5e-3), ("num", 1), ("num", 2)}
