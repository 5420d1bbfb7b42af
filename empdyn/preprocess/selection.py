"""Renamed and derived columns, and the choice of rows."""

import operator
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats
from empdyn.base.expression import Node, names
from empdyn.base.parser import parse_known
from empdyn.base.program import assemble
from empdyn.errors import DataError, FormulaError, SettingError, suggest
from empdyn.preprocess.cells import is_numeric, stray_text
from empdyn.spec.data import DataSettings

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "!=": operator.ne, "<": operator.lt, ">": operator.gt}


def require_columns(table: pd.DataFrame, wanted: Iterable[str | None], key: str) -> None:
    for name in wanted:
        if name is not None and name not in table.columns:
            source = table.attrs.get("source", "the data")
            raise SettingError(f'No column "{name}" in {source}, which `{key}` names.{suggest(name, table.columns)}')


def numbers_of(column: pd.Series) -> Floats:
    """A column that must hold numbers."""
    if is_numeric(column):
        return column.to_numpy(float, na_value=np.nan)
    for row, cell in stray_text(column).iloc[:1].items():
        raise DataError(
            f'"{cell[:40]}" in data row {row} of "{column.name}" is not a number like the others. '
            "Correct it, list it in `missing`, or leave the column out of `states`."
        )
    example = "".join(f', such as "{str(cell)[:40]}"' for cell in column.dropna().iloc[:1])
    raise DataError(f'The column "{column.name}" must hold real numbers, but holds other values{example}.')


def renamed(table: pd.DataFrame, changes: dict[str, str]) -> pd.DataFrame:
    require_columns(table, changes, "rename")
    table = table.rename(columns=changes)
    for name in table.columns[table.columns.duplicated()]:
        raise SettingError(f'`rename` gives two columns the name "{name}".')
    table.attrs["units"] = {changes.get(name, name): unit for name, unit in table.attrs["units"].items()}
    return table


def formula_for(name: str, table: pd.DataFrame, settings: DataSettings) -> Node:
    return parse_known(settings.derive[name], set(table.columns))


def with_derived(table: pd.DataFrame, settings: DataSettings) -> pd.DataFrame:
    """Add the derived columns, in order. A cell whose formula is undefined is infinite, and is refused if used."""
    for name in settings.derive:
        formula = formula_for(name, table, settings)
        sources = names([formula], "var")
        program = assemble([formula], sources)
        if program.lags:
            raise FormulaError(f'The derived column "{name}" cannot use lag. Write the lag in the equations.')
        rows = np.array([numbers_of(table[source]) for source in sources]).reshape(len(sources), len(table)).T
        values = program.evaluate(rows)[:, 0]
        table[name] = np.where(np.isnan(rows).any(axis=1), np.nan, np.where(np.isnan(values), np.inf, values))
    return table


def labels_of(column: pd.Series) -> pd.Series:
    """Cells as labels: a whole number has no decimals."""
    labels = {cell: f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in column.dropna().unique()}
    return column.map(labels)


def with_one_spelling(table: pd.DataFrame, columns: Iterable[str | None]) -> pd.DataFrame:
    """Correct a label that differs from a far commoner one only in case, width or a full stop.

    Two such labels that are both common, like the genotypes Aa and aa, stay apart.
    """
    for name in (name for name in columns if name in table.columns and table[name].dtype.kind == "O"):
        counts, usual, changes = table[name].value_counts(), dict[str, str](), {}
        for label, count in counts.items():
            meant = usual.setdefault(unicodedata.normalize("NFKC", str(label)).casefold().rstrip(". "), label)
            if 4 * count <= counts[meant]:
                changes[label] = meant
                table.attrs["notes"].append(f'"{label}" in {count} row(s) of "{name}" was read as "{meant}".')
        table[name] = table[name].replace(changes)
    return table


def chosen_rows(table: pd.DataFrame, settings: DataSettings) -> Bools:
    """The rows that `rows` and `where` keep."""
    keep = np.ones(len(table), bool)
    if settings.rows is not None:
        first, last = settings.rows[0] or 1, settings.rows[1] or len(table)
        if not first <= last <= len(table):
            raise SettingError(f"`rows` is {first} to {last}, but the data rows run from 1 to {len(table)}.")
        keep[: first - 1] = keep[last:] = False
    require_columns(table, settings.where, "where")
    for name, conditions in settings.where.items():
        keep &= _meeting(table[name], conditions)
    if settings.where and not keep.any():
        raise DataError("No row meets all the conditions of `where`" + (" within `rows`." if settings.rows else "."))
    return keep


def _meeting(column: pd.Series, conditions: list[str]) -> Bools:
    compared, listed = np.ones(len(column), bool), []
    for condition in conditions:
        equal = _equal(column, condition)
        match = None if equal.any() else re.fullmatch(r"(<=|>=|!=|<|>)\s*(.+)", condition.strip())
        if match is None:
            if not equal.any():
                known = labels_of(column.drop_duplicates().iloc[:1000]).dropna()
                raise SettingError(f'No row has "{condition}" in "{column.name}".{suggest(condition, known)}')
            listed.append(equal)
        elif match[1] == "!=":
            compared &= ~_equal(column, match[2])
        elif np.isnan(bound := pd.to_numeric(match[2], errors="coerce")):
            raise SettingError(
                f'`where` compares "{column.name}" with "{match[2]}", which is no number. Dates go in `time_range`.'
            )
        else:
            compared &= _COMPARISONS[match[1]](numbers_of(column), bound)
    return compared & np.any(listed, axis=0) if listed else compared


def _equal(column: pd.Series, value: str) -> Bools:
    if column.dtype.kind in "fiu":
        # The value may carry the unit that the column's cells had.
        return numbers_of(column) == pd.to_numeric(re.sub(r"(?<=\d) ?[^\d.]+$", "", value), errors="coerce")
    words = {"True": ("true", "yes", "on"), "False": ("false", "no", "off")}.get(value)
    text = column.astype(str)
    return (text.str.lower().isin(words) if words else text == value).to_numpy(bool)
