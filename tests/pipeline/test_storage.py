import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import empdyn
from empdyn.base.encoding import decode, encode
from empdyn.base.findings import Finding
from empdyn.base.parser import parse
from empdyn.spec.analysis import analysis_from

SAMPLE = Path(__file__).with_name("results-version-1.json")
DEFAULTS = analysis_from({})


def through_json(value):
    return decode(json.loads(json.dumps(encode(value, DEFAULTS), allow_nan=False)), DEFAULTS)


def test_plain_values_come_back_as_they_were():
    value = {"$": (1, [2.5, None, -np.inf, 1 + 2j]), 3: Finding("a", "info", "b"), "law": parse("a*`x y`^2", ["x y"])}
    assert through_json(value) == value


@pytest.mark.parametrize("rows", [0, 3, 3000])
def test_arrays_and_tables_keep_their_values_and_types(rows):
    numbers = np.random.default_rng(0).normal(size=rows)
    numbers[:1] = np.nan
    columns = {"x": numbers, "n": np.arange(rows), "z": numbers * 1j, "ok": numbers > 0, "text": ["é"] * rows}
    columns |= {
        "mixed": pd.Series([True, None, "a"] * (rows // 3), dtype=object),
        "day": pd.date_range("2020", periods=rows),
    }
    table = pd.DataFrame(columns).assign(kind=pd.Categorical(["a"] * rows), count=pd.array([None] * rows, "Int64"))
    for each in (table, table.set_index("text"), table.set_index(["n", "text"]), table.iloc[:, :0]):
        pd.testing.assert_frame_equal(through_json(each), each, check_categorical=False)
    np.testing.assert_array_equal(through_json(numbers.reshape(-1, 3).T), numbers.reshape(-1, 3).T, strict=True)


def test_a_result_comes_back_whole(tmp_path, make):
    result = empdyn.discover(make.growth(0.8).rename(columns={"x": "size (mm)"}), kind="map", seed=3)
    empdyn.save(result, tmp_path / "r.json")
    loaded = empdyn.load(tmp_path / "r.json")
    assert loaded.model.equations == result.model.equations
    assert (loaded.analysis, loaded.findings) == (result.analysis, result.findings)
    pd.testing.assert_frame_equal(loaded.front, result.front)
    pd.testing.assert_frame_equal(loaded.parameters, result.parameters)
    start = {"size (mm)": 1.0}
    pd.testing.assert_frame_equal(loaded.model.simulate(start, range(5)), result.model.simulate(start, range(5)))
    assert encode(loaded, DEFAULTS) == encode(result, DEFAULTS)


def test_a_file_of_format_version_1_still_opens():
    """The sample was written by release 0.1.0. Never write it again: it stands for the files that users hold."""
    result, head = empdyn.load(SAMPLE), json.loads(SAMPLE.read_text())
    assert result.model.lines() == head["lines"]
    assert result.parameters["estimate"].to_dict() == {k: v["estimate"] for k, v in head["parameters"].items()}
    assert len(result.series) == 20 and not result.front.empty
    assert result.model.simulate({"N": 1.0}, [0, 50])["N"].iloc[-1] == pytest.approx(10, rel=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "[1]", "holds no result"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "Upgrade"),
        (lambda text: text.replace('"$": "Series"', '"$": "pathlib:Path"'), "unknown type"),
        (lambda text: text.replace('"laws"', '"rules"'), "damaged"),
    ],
)
def test_a_faulty_file_gets_a_message(tmp_path, change, message):
    (tmp_path / "results.json").write_text(change(SAMPLE.read_text()))
    with pytest.raises(empdyn.EmpdynError, match=message):
        empdyn.load(tmp_path)
