import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from empdyn import EmpdynError
from empdyn.preprocess.clock import dates_of
from empdyn.preprocess.prepare import prepare
from empdyn.spec.analysis import analysis_from

T = 0.5 * np.arange(12)
TABLE = pd.DataFrame({"t": T, "x": np.exp(-0.3 * T), "y": np.sin(T)})
RUNS = pd.concat([TABLE.assign(run="b"), TABLE[:7].assign(run="a", x=2 * TABLE.x)], ignore_index=True)


def prepared(data, **settings):
    return prepare(data, analysis_from(settings))


def message(series, code):
    return " ".join(finding.message for finding in series.findings if finding.code == code)


def test_roles_are_inferred_and_reported():
    table = TABLE.assign(rownames=range(1, 13), site="A", dose=2.0, blank=np.nan, again=TABLE.x)
    series = prepared(table)
    assert (series.time, series.states) == ("t", ("x", "y"))
    assert '"rownames" (a row counter); "site" (text)' in message(series, "roles")
    assert '"dose"' in message(series, "constant_column")
    assert '"blank"' in message(series, "empty_column")
    assert 'a copy of "x"' in message(series, "duplicate_column")
    assert list(table) == ["t", "x", "y", "rownames", "site", "dose", "blank", "again"]


@pytest.mark.parametrize(
    ("name", "unit"),
    [("Time (h)", "hour"), ("time_s", "second"), ("Year", "year"), ("days", "day"), ("T", None), ("generation", None)],
)
def test_time_is_known_by_its_name(name, unit):
    series = prepared(TABLE.rename(columns={"t": name}))
    assert (series.time, series.time_unit) == (name, unit)
    assert f"rates are per {unit or 'unit of'}" in message(series, "roles")


@pytest.mark.parametrize(
    "names", [("N", "I"), ("lambda", "cover (%)"), ("año", "a|b"), ("T", "h"), ("min", "day_length")]
)
def test_any_name_can_be_a_state(names):
    table = TABLE.set_axis(["t", *names], axis=1)
    np.testing.assert_array_equal(prepared(table).values, prepared(TABLE).values)
    assert prepared(table).states == prepared(table.drop(columns="t"), step=0.5).states == names


def test_a_temperature_is_not_taken_for_time():
    with pytest.raises(EmpdynError, match="`step`"):
        prepared(pd.DataFrame({"T": (20 + 5 * np.exp(-np.arange(100) / 30)).round(1)}))


def test_unix_seconds_keep_their_steps():
    series = prepared(TABLE.assign(t=1.7e9 + T))
    np.testing.assert_array_equal(series.times, 1.7e9 + T)


MONTHS = pd.date_range("1998-01-01", periods=12, freq="MS")
QUARTERS = pd.period_range("1998Q3", periods=12, freq="Q")
DAYS = pd.date_range("1999-12-24", periods=12)
HOURS = pd.date_range("2024-03-30 20:00", periods=12, freq="h", tz="UTC")


@pytest.mark.parametrize(
    ("times", "unit", "epoch"),
    [
        *((MONTHS.strftime(form), "month", "1998-01-01") for form in ("%Y-%m", "%YM%m", "%b %Y", "%b-%y", "%m/%Y")),
        (MONTHS + pd.offsets.MonthEnd(), "month", "1998-01-31"),
        (MONTHS.strftime("%Y%m").astype(int), "month", "1998-01-01"),
        *((form, "quarter", "1998-07-01") for form in (QUARTERS, QUARTERS.astype(str), QUARTERS.strftime("Q%q %Y"))),
        *(
            (DAYS.strftime(form), "day", "1999-12-24")
            for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y")
        ),
        (DAYS.strftime("%Y%m%d").astype(int), "day", "1999-12-24"),
        (36518 + np.arange(12), "day", "1999-12-24"),
        (DAYS.date, "day", "1999-12-24"),
        (HOURS.tz_convert("Europe/Paris").astype(str), "hour", "2024-03-30T20"),
        (HOURS.strftime("%m/%d/%Y %I:%M %p"), "hour", "2024-03-30T20"),
    ],
)
def test_dates_become_even_steps_in_a_stated_unit(times, unit, epoch):
    series = prepared(TABLE.drop(columns="t").assign(date=times))
    np.testing.assert_allclose(series.times, np.arange(12))
    assert series.time_unit == unit and series.epoch.startswith(epoch)
    assert f"rates are per {unit}" in message(series, "roles")


def test_time_from_an_index_a_clock_or_several_columns():
    states = TABLE.drop(columns="t")
    for table in (
        states.set_index(DAYS),
        states.assign(year=MONTHS.year, month=MONTHS.month).iloc[::-1].drop(columns="year"),
        states.assign(year=QUARTERS.year, quarter=QUARTERS.quarter),
        states.assign(date=HOURS.strftime("%Y-%m-%d"), time=HOURS.strftime("%H:%M")),
        states.assign(clock=HOURS.strftime("%H:%M:%S")),
    ):
        series = prepared(table)
        np.testing.assert_allclose(np.diff(series.times), 1)
        np.testing.assert_array_equal(series.values, states)


def test_time_unit_converts_dates_and_dates_of_undoes_it():
    series = prepared(TABLE.assign(t=MONTHS), time_unit="years")
    np.testing.assert_allclose(series.times, np.arange(12) / 12)
    assert list(dates_of(series, series.times)) == list(MONTHS)


@given(st.permutations(range(len(RUNS))), st.permutations(list(RUNS)))
def test_the_order_of_rows_and_columns_does_not_matter(rows, columns):
    series = prepared(RUNS.loc[rows, columns], group="run")
    assert series.runs == ("a", "b") and series.edges.tolist() == [0, 7, 19]
    pd.testing.assert_frame_equal(series.frame()[list(RUNS)], prepared(RUNS, group="run").frame()[list(RUNS)])


def test_a_step_restarts_in_each_run_and_keeps_the_gaps():
    series = prepared(RUNS.drop(columns="t"), step="1/12", group="run", where={"y": "< 0.9"})
    np.testing.assert_allclose(series.times[:5] * 12, [0, 1, 2, 5, 6])
    assert series.times[5] == 0


def test_rows_are_chosen_by_number_value_and_time():
    assert prepared(TABLE, rows=[3, 9]).times.tolist() == T[2:9].tolist()
    assert prepared(TABLE, time_range=[1, None]).times.tolist() == T[2:].tolist()
    assert prepared(TABLE, where={"t": [">= 1", "!= 2", "< 5"]}).times.tolist() == [1, 1.5, 2.5, 3, 3.5, 4, 4.5]
    assert len(prepared(RUNS, where={"run": "a"})) == 7
    dated = prepared(TABLE.assign(t=QUARTERS), time_range=[1999, "2000Q2"])
    assert len(dated) == 6 and dated.epoch.startswith("1999-01-01") and dated.times[0] == 0


def test_a_misspelt_label_is_corrected_but_a_distinct_one_is_not():
    slip = RUNS.assign(run=["B", *RUNS.run[1:]])
    assert prepared(slip, group="run").runs == ("a", "b")
    assert len(prepared(slip, where={"run": "b"})) == 12
    assert prepared(RUNS.replace({"run": {"b": "A"}}), group="run").runs == ("A", "a")


def test_labels_stay_as_written_and_sort_naturally():
    for b, a in (("F10", "F2"), ("10%", "5%"), ("none", "1")):
        table = RUNS.replace({"run": {"a": a, "b": b}})
        series = prepared(table, group="run")
        assert series.runs == (a, b) and series.edges.tolist() == [0, 7, 19]
        assert len(prepared(table, where={"run": a}, states="x")) == 7


def test_what_describes_a_run_is_no_state():
    table = RUNS.assign(dose=np.where(RUNS.run == "a", 0.5, 2), k=RUNS.groupby("run").cumcount() + 1)
    assert prepared(table, group="run").states == ("x", "y")


def test_derived_columns_replace_their_sources():
    series = prepared(TABLE, rename={"x": "N (k)"}, derive={"size": "log(`N (k)`)", "u": "y^2"}, inputs="u")
    assert series.states == ("y", "size")
    np.testing.assert_allclose(series.values[:, 1], -0.3 * T, atol=1e-15)
    np.testing.assert_allclose(series.input_values[:, 0], np.sin(T) ** 2)


def test_equations_name_the_states():
    series = prepared(TABLE, equations={"hidden": "-a*hidden", "x": "a*hidden*y"}, inputs="y")
    assert series.states == ("x",) and 'Unobserved states: "hidden"' in message(series, "roles")


def test_angles_are_unwrapped_across_missing_cells():
    turning = 2.5 * T
    wrapped = np.angle(np.exp(1j * turning))
    wrapped[4] = turning[4] = np.nan
    np.testing.assert_allclose(prepared(TABLE.assign(x=wrapped), angles="x").values[:, 0], turning)


def test_missing_cells_weights_and_given_rates():
    table = TABLE.assign(u=np.where(T == 2, np.nan, 3 * T), w=np.where(T == 1, 0, 2.0), dx=-0.3 * TABLE.x)
    table.loc[1::2, "x"] = table.loc[::2, "y"] = np.nan
    series = prepared(table, inputs="u", weights="w", derivative_columns={"x": "dx"})
    assert series.states == ("x", "y") and np.isnan(series.values).sum(axis=0).tolist() == [7, 6]
    np.testing.assert_allclose(series.input_values[:, 0], 3 * T)
    np.testing.assert_allclose(series.rates["x"], table.dx)
    assert message(series, "filled_input") and (series.weights > 0).all()


def test_rows_that_are_left_out_are_reported():
    table = pd.concat([RUNS, RUNS[3:4], RUNS[:1].assign(run="c"), RUNS[:1].assign(t=np.nan)])
    series = prepared(table, group="run")
    assert len(series) == len(RUNS)
    assert {"repeated_rows", "short_runs", "missing_time"} <= {finding.code for finding in series.findings}


def test_ten_rows_are_enough():
    assert len(prepared(TABLE[:10])) == 10


@pytest.mark.parametrize(
    ("table", "settings", "words"),
    [
        (TABLE[:3], {}, "Too few rows"),
        (TABLE, {"time_range": [0, 1]}, "Too few rows"),
        (TABLE, {"time": "tt"}, 'Did you mean "t"'),
        (TABLE, {"inputs": ["Y"]}, 'Did you mean "y"'),
        (TABLE, {"states": "x", "inputs": "x"}, "one role"),
        (TABLE, {"step": 2, "time": "t"}, "not both"),
        (TABLE, {"step": "1/0"}, "fraction"),
        (TABLE.drop(columns="t"), {}, "`step`"),
        (TABLE.assign(day=2 * T), {}, "Set `time`"),
        (TABLE.rename(columns={"t": "day"}), {"time_unit": "week"}, "counts days"),
        (RUNS, {}, '`group` to "run"'),
        (RUNS.drop(columns="t"), {"step": 1}, '"run" seems to tell runs apart'),
        (RUNS, {"where": {"run": "aa"}}, 'Did you mean "a"'),
        (TABLE, {"rows": [5, 13]}, "1 to 12"),
        (TABLE.assign(x=[np.inf, *TABLE.x[1:]]), {}, "infinite in data row 1"),
        (TABLE.assign(x=[*TABLE.x[1:], "<0.1"]), {}, "data row 12"),
        (TABLE.assign(x=1.0), {"states": "x"}, "constant"),
        (TABLE.assign(x=1j * T), {"states": "x"}, "real numbers"),
        (TABLE.assign(w=-1.0), {"weights": "w"}, "negative"),
        (TABLE.assign(x=200 * T % 360), {"angles": "x"}, "degrees"),
        (TABLE, {"derive": {"z": "sqrt(y)"}}, "undefined in data row 8"),
        (TABLE, {"derive": {"z": "__import__('os')"}}, "Cannot read"),
        (TABLE, {"equations": {"x": "a*y"}}, "declare it in `inputs`"),
        (TABLE, {"equations": {"X": "a*X"}}, 'Did you mean "x"'),
        (TABLE.rename(columns={"t": "Year"}), {"equations": {"x": "a*t"}}, 'called "Year"'),
        (TABLE.assign(t=[*DAYS.astype(str)[1:], "soon"]), {}, '"soon" in data row 12'),
        (TABLE.join(pd.DataFrame(np.outer(np.cos(T), range(2, 60)))), {}, "the limit is 50"),
        ([1, 2, 3], {}, "DataFrame"),
    ],
)
def test_refusals_name_the_cause(table, settings, words):
    with pytest.raises(EmpdynError, match=words):
        prepared(table, **settings)


def test_published_files_give_their_series(shared_data):
    rates = prepared(shared_data / "Irates.csv", step="1/12", rows=[212, 509], states="r1")
    assert len(rates) == 298 and rates.times[-1] == pytest.approx(297 / 12)
    assert prepared(shared_data / "CoolingWater.csv").states == ("temp",)
    assert prepared(shared_data / "blowflies.csv", where={"set": 4}).states == ("count",)
    assert len(prepared(shared_data / "gause_1934_science_f02_03.csv", group="Treatment").runs) == 3
    assert prepared(shared_data / "ectropus.csv", step=0.12).times[-1] == pytest.approx(24634 * 0.12)
