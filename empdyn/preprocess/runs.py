"""The run of each row, and times that are repeated within one."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats, Ints
from empdyn.base.findings import Finding
from empdyn.errors import DataError
from empdyn.preprocess.cells import is_numeric
from empdyn.preprocess.roles import Roles
from empdyn.preprocess.selection import labels_of


def runs_of(table: pd.DataFrame, group: str | None) -> tuple[tuple[str, ...], Ints]:
    """The runs' labels, sorted so that the order of the rows does not matter, and the run of each row."""
    if group is None:
        return ("",), np.zeros(len(table), np.int64)
    for row in table.index[table[group].isna()][:1]:
        raise DataError(f'The group "{group}" is blank in data row {row}. Give every row the label of its run.')
    runs, cells = pd.factorize(table[group], sort=True)
    labels, order = list(labels_of(pd.Series(cells))), np.arange(len(cells))
    if not is_numeric(table[group]):
        # Numbers inside labels sort by value: F2 comes before F10.
        order = np.argsort(
            [re.sub(r"\d+", lambda digits: digits[0].zfill(20), label) for label in labels], kind="stable"
        )
    return tuple(labels[run] for run in order), np.argsort(order)[runs]


def distinct_rows(table: pd.DataFrame, times: Floats, runs: Ints, roles: Roles, findings: list[Finding]) -> Bools:
    """Which sorted rows to keep. A row entered twice is dropped; any other repeated time is refused."""
    repeated = np.zeros(len(table), bool)
    repeated[1:] = (np.diff(times) == 0) & (np.diff(runs) == 0)
    if repeated.any():
        cells = table[[*roles.states, *roles.inputs]].to_numpy(float, na_value=np.nan)
        same = np.isclose(cells[1:], cells[:-1], rtol=0, atol=0, equal_nan=True).all(axis=1)
        for place in np.flatnonzero(repeated[1:] & ~same)[:1]:
            _refuse_repeat(table, times, runs, place, roles)
        message = f"{repeated.sum()} row(s) repeat another exactly, and were left out."
        findings.append(
            Finding("repeated_rows", "warning", f"{message} The first is data row {table.index[repeated][0]}.")
        )
    return ~repeated


def _refuse_repeat(table: pd.DataFrame, times: Floats, runs: Ints, place: int, roles: Roles) -> NoReturn:
    keys = pd.DataFrame({"time": times, "run": runs}, table.index)
    separating = [
        name
        for name in table.columns[:200]
        if 3 * table[name].nunique() <= len(table) and not keys.assign(label=table[name]).duplicated().any()
    ]
    cell = table[roles.time_parts[0]].iloc[place]
    shown = f"{cell:.15g}" if is_numeric(table[roles.time_parts[0]]) else cell
    remedy = (
        f'Set `group` to "{separating[-1]}" if that column tells runs apart, or choose one run with `where`.'
        if separating
        else "If they belong to separate runs, set `group` to a column that tells the runs apart; if they are "
        "replicates, number them in such a column or average them."
    )
    first, second = sorted(table.index[place : place + 2])
    raise DataError(
        f'The time {shown} of "{roles.time_parts[0]}" is repeated{" within one run" * bool(roles.group)}, '
        f"in data rows {first} and {second}. {remedy}"
    )
