"""Files that release 0.1.0 wrote or read. Never write them again: they stand for the files that users hold."""

import json
from pathlib import Path

import numpy as np
import pytest

import empdyn
from empdyn.base.storage import to_json
from empdyn.spec.analysis import analysis_from
from empdyn.spec.file import settings_of
from empdyn.spec.paths import portable

HERE = Path(__file__).parent


def assert_holds(now, then, where=""):
    """All that was there is still there. A later release may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where}/{key}"
            assert_holds(now[key], value, f"{where}/{key}")
    elif isinstance(then, list):
        for index, (new, old) in enumerate(zip(now, then, strict=True)):
            assert_holds(new, old, f"{where}/{index}")
    else:
        assert now == then, where


@pytest.mark.parametrize("name", ["ode", "sde", "map", "derivative", "run"])
def test_a_saved_result_opens_whole(name):
    stored, result = json.loads((HERE / f"{name}.json").read_bytes()), empdyn.load(HERE / f"{name}.json")
    kept = {key: stored[key] for key in ("kind", "time", "inputs", "form", "parameters", "analysis", "result")}
    assert_holds(json.loads(to_json(result)), kept)


@pytest.mark.parametrize("name", ["ode", "sde", "map", "derivative", "run"])
def test_the_later_stages_take_a_saved_result(name):
    result = empdyn.load(HERE / f"{name}.json")
    assert empdyn.cross_validate(result, folds=2).failures == 0
    assert np.isfinite(empdyn.forecast(result, paths=5).bands["median"]).all()


def test_an_analysis_file_means_what_it_meant():
    stored, settings = json.loads((HERE / "run.json").read_bytes()), settings_of(HERE / "analysis.yml")
    assert_holds(portable(analysis_from(settings)), stored["analysis"])
    result = empdyn.discover(settings.pop("data"), **settings)
    estimates = {name: each["estimate"] for name, each in stored["parameters"].items()}
    assert result.parameters["estimate"].to_dict() == pytest.approx(estimates, rel=1e-3)
