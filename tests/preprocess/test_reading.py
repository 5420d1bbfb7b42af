import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import empdyn
from empdyn.base import limits

CLEAN = pd.DataFrame({"t": [0.0, 1, 2, 3, 4, 5], "x": [1234.5, -0.25, 3, 4.5, 5.5, 6], "y": [9, 8, 7.5, 6, 5, 4.25]})
CSV = CLEAN.to_csv(index=False)
HEADER, *ROWS = CSV.splitlines()
BODY = "\n".join(ROWS) + "\n"
CONTINENTAL = CSV.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def reader(text, name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return empdyn.read(tmp_path / name, **options)

    return reader


SPELLINGS = {
    "byte-order mark": "\ufeff" + CSV,
    "old line ends": CSV.replace("\n", "\r"),
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", " | "),
    "aligned": CLEAN.to_string(index=False),
    "decimal commas": CONTINENTAL,
    "thousands points": CONTINENTAL.replace("1234", "1.234"),
    "thousands spaces": CONTINENTAL.replace("1234", "1\u202f234"),
    "spaces and decimal commas": CONTINENTAL.replace(";", " "),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "thousands commas": CSV.replace("1234.5", '"1,234.5"'),
    "typographic minus": CSV.replace("-", "−"),
    "brackets": CSV.replace("-0.25", "(0.25)"),
    "title": "Run 3, second try\n\n" + CSV,
    "details": "Rate,100\nDate,2024-01-05\n" + CSV,
    "comments": "# from 2024\n" + CSV.replace("\n2.0", "\n# 1.5,0,0\n2.0"),
    "header in a comment": "# " + CSV.replace(",", " "),
    "declared separator": "sep=;\n" + CONTINENTAL,
    "units": f"{HEADER}\ns,mm,kg\n{BODY}",
    "groups": f",Group,Group\n{CSV}",
    "empty rows": CSV.replace("\n2.0", "\n,,\n\n  \n2.0") + ",,\n",
    "trailing separators": CSV.replace("\n", ",\n"),
    "padding": CSV.replace(",", " ,  "),
    "total": CSV + "Total,1253.25,39.75\nSource: the lab\n",
    "joined files": CSV.replace("\n3.0", f"\n{HEADER}\n3.0"),
    "unit in each cell": CSV.replace("\n", " kg\n").replace("y kg", "y"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, spelling):
    pd.testing.assert_frame_equal(read(SPELLINGS[spelling]), CLEAN)


@pytest.mark.parametrize("word", ["", "NA", "n/a", "NaN", "null", "#DIV/0!", "-", "."])
def test_spellings_of_a_missing_value(read, word):
    np.testing.assert_array_equal(read(CSV.replace("1234.5", word)).x, [np.nan, *CLEAN.x[1:]])


def test_missing_codes_apply_to_numbers_and_words(read):
    table = read(CSV.replace("1234.5", "-999").replace("7.5", "lost"), missing=[-999, "lost"])
    assert table.isna().sum().tolist() == [0, 1, 1]


def test_labels_that_look_missing_or_like_comments_stay(read):
    assert read("g,t\n" + "none,1\nNA,2\nhigh,3\n").g.tolist() == ["none", "NA", "high"]
    assert read("g,t\n" + "".join(f"#{k % 2},{k}\n" for k in range(6))).t.tolist() == list(range(6))
    assert len(read("g,t\n" + "".join(f"Total,{k}\n" for k in range(6)))) == 6


def test_without_a_header_columns_are_numbered_or_named(read):
    assert list(read(BODY)) == ["x1", "x2", "x3"]
    pd.testing.assert_frame_equal(read(BODY, columns=["t", "x", "y"]), CLEAN)
    pd.testing.assert_frame_equal(read("a,b,c\n" + CSV, header=2), CLEAN)
    assert list(read("1,2,3\n" + BODY, header=1)) == ["1", "2", "3"]


def test_awkward_names(read):
    assert list(read('"Time\n(s)",x,x\n' + BODY)) == ["Time (s)", "x", "x_3"]
    assert list(read("time (s) x [m] y\n" + BODY.replace(",", " "))) == ["time (s)", "x [m]", "y"]
    assert list(read("time,0.5,1.0\n" + BODY)) == ["time", "0.5", "1.0"]
    assert list(read('"a" "b"\n"1" 5.5 2\n"2" 6.5 3\n')) == ["Unnamed: 1", "a", "b"]


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("año,x\n1,2\n".encode("cp1252"), "encoding"),
        (CSV.encode("utf-16"), "encoding"),
        ("t\tx\n1\t1,234\n2\t2,345\n", "decimal"),
        ("t;x\n1;987\n2;1.234\n", "decimal"),
        ("x\n1,5\n2,5\n3,25\n", "decimal"),
        ("date,x\n01/02/2024,1\n01/03/2024,2\n", "day_first"),
        ("t,x\n1,2,5\n2,3,5\n", "3 cells under 2"),
        ("t x y\n1 2 3\n2 4\n3 4 5\n", "Line 3"),
        ('t,x\n1,2\n2,"3\n', "quotation"),
        ("", "empty"),
        ("t,x\n", "no rows"),
    ],
)
def test_what_is_ambiguous_is_refused_by_name(read, text, key):
    with pytest.raises(empdyn.EmpdynError, match=key):
        read(text)


def test_each_key_settles_its_doubt(read):
    assert list(read("año,x\n1,2\n".encode("cp1252"), encoding="cp1252")) == ["año", "x"]
    assert read("t\tx\n1\t1,234\n", decimal=",").x[0] == 1.234
    assert read("t\tx\n1\t1,234\n", decimal=".").x[0] == 1234
    assert read("x\n1,5\n2,5\n", decimal=",").x.tolist() == [1.5, 2.5]
    assert read("date,x\n01/02/2024,1\n", day_first=True).date[0] == pd.Timestamp("2024-02-01")
    assert read("date,x\n01/02/2024,1\n", day_first=False).date[0] == pd.Timestamp("2024-01-02")
    pd.testing.assert_frame_equal(read(CSV.replace(",", ":"), separator=":"), CLEAN)


def test_workbooks(tmp_path):
    path = tmp_path / "book.xlsx"
    mixed = CLEAN.astype(object)
    mixed.loc[0, "x"] = "1234,5"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"Notes": ["see the next sheet"]}).to_excel(writer, sheet_name="About", index=False)
        mixed.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)
    pd.testing.assert_frame_equal(empdyn.read(path), CLEAN)
    with pd.ExcelWriter(path, mode="a") as writer:
        (2 * CLEAN).to_excel(writer, sheet_name="More", index=False)
    with pytest.raises(empdyn.EmpdynError, match="`sheet`.*More"):
        empdyn.read(path)
    for sheet in ("More", 3):
        pd.testing.assert_frame_equal(empdyn.read(path, sheet=sheet), 2 * CLEAN)


def test_parquet_and_json(tmp_path):
    CLEAN.set_index("t").to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(empdyn.read(tmp_path / "a.parquet"), CLEAN)
    CLEAN.to_json(tmp_path / "a.json", orient="records")
    pd.testing.assert_frame_equal(empdyn.read(tmp_path / "a.json"), CLEAN)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.json"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(empdyn.EmpdynError, match=name):
        read(CSV, name)


def test_a_wrong_path_or_option_gets_a_suggestion(read, tmp_path):
    with pytest.raises(empdyn.EmpdynError, match='Did you mean "encoding"'):
        read(CSV, encodng="utf-8")
    with pytest.raises(empdyn.EmpdynError, match='Did you mean "data.csv"'):
        empdyn.read(tmp_path / "dta.csv")


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_FILE_BYTES"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(empdyn.EmpdynError, match="the limit is 2"):
        read(CSV)


CELLS = st.sampled_from(
    ["1", "2.5", "1,5", "", " ", "x", "NA", '"', "#", "2024-01-05", "1/2/2024", "9:30", "inf", "5 kg"]
)


@given(st.lists(st.lists(CELLS, max_size=4), max_size=8), st.sampled_from(",;\t "))
def test_any_text_gives_a_table_or_a_plain_error(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("any") / "a.csv"
    path.write_text("\n".join(map(separator.join, rows)))
    try:
        assert 0 < len(empdyn.read(path)) <= len(rows)
    except empdyn.EmpdynError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("hudson-bay-lynx-hare.csv", (21, 3)),
        ("gause_1934_science_f02_03.csv", (63, 8)),
        ("british_boarding_school.txt", (14, 2)),
        ("Irates.csv", (531, 11)),
        ("CoolingWater.csv", (222, 3)),
        ("blowflies.csv", (858, 3)),
        ("ectropus.csv", (24635, 2)),
        ("odebench.json", (63, 3)),
    ],
)
def test_published_files_load(shared_data, name, shape):
    assert empdyn.read(shared_data / name).shape == shape


def test_reading_a_csv_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text(CSV)
    heavy = "{'sympy', 'scipy.stats', 'scipy.optimize', 'cvxpy', 'matplotlib', 'python_calamine'}"
    code = f"import sys, empdyn, empdyn.preprocess.prepare; empdyn.read('a.csv'); print({heavy} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout == "set()\n"
    )


def test_a_sheet_of_empty_rows_below_the_data_is_dropped(tmp_path):
    (tmp_path / "sheet.csv").write_text("t,x\n0,1.5\n1,2.5\n2,3.5\n,\nTotal,7.5\n" + ",\n" * 100_000)
    assert list(empdyn.read(tmp_path / "sheet.csv")["x"]) == [1.5, 2.5, 3.5]
