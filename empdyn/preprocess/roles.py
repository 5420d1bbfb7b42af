"""The role of each column: time, state, input, group, weights, or none."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base import limits
from empdyn.base.expression import names, velocity
from empdyn.base.findings import Finding
from empdyn.base.parser import parse, parse_operators
from empdyn.errors import DataError, SettingError, quoted_list, suggest
from empdyn.preprocess.cells import is_numeric, stray_text
from empdyn.preprocess.dates import holds_dates, holds_durations
from empdyn.preprocess.selection import chosen_rows, formula_for, numbers_of, require_columns
from empdyn.preprocess.time_columns import is_plainly_time, make_one_time, time_columns
from empdyn.spec.analysis import Analysis

_COUNTER = re.compile(r"unnamed: \d+|row ?_?(?:names?|num(?:ber)?|id)?|index|level_0|idx|id|obs|no\.?|nr\.?|#", re.I)
_RUN = re.compile(r"(?:run|group|trial|rep(?:licate)?|experiment|subject|series|trajectory|set)[ _]?(?:id)?|id", re.I)
# Reasons for setting a column aside that deserve a warning, with its code.
_DOUBTS = {"empty": "empty_column", "constant": "constant_column", "a copy": "duplicate_column"}


@dataclass(frozen=True)
class Roles:
    time: str | None
    """The time column. None where there is a `step`, or where several columns make up the time."""
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    group: str | None
    weights: str | None
    set_aside: dict[str, str]
    """Why each of the other columns has no role."""
    time_parts: tuple[str, ...]
    """The columns from which times are read."""
    time_name: str
    """The name of time in formulas."""
    findings: tuple[Finding, ...]


def infer(table: pd.DataFrame, analysis: Analysis, strict: bool = True) -> Roles:
    """Complete the roles that the analysis declares. Unless `strict`, an unclear time is left open."""
    declared = _declared(table, analysis)
    chosen = table[chosen_rows(table, analysis)]
    free = [name for name in table if name not in declared]
    likely = [analysis.time] if analysis.time else time_columns(chosen, free)
    parts = () if analysis.step and not analysis.time else _time_parts(chosen, likely, strict)
    unused = next(name for name in ("t", "time", *(f"t{k}" for k in range(len(declared) + 1))) if name not in declared)
    time_name = parts[0] if len(parts) == 1 else unused
    free = [name for name in free if name not in parts]
    states = [name for name, key in declared.items() if key in ("states", "equations")]
    set_aside = dict.fromkeys(free, "not among the states")
    if analysis.equations:
        _check_formulas(table, analysis, time_name, states)
    elif analysis.states is None:
        if analysis.time or analysis.step:
            runs = chosen[analysis.group] if analysis.group else np.zeros(len(chosen))
            clock = chosen[analysis.time] if analysis.time else chosen.groupby(runs).cumcount()
            likely = [name for name in time_columns(chosen, free) if _follows(chosen[name], clock)]
        set_aside = _set_aside(table, chosen, free, likely, analysis)
        states = [name for name in free if name not in set_aside]
        if time_name in states:
            time_name += "_"
    if strict and analysis.step and not parts and not analysis.group:
        # With no times to repeat, nothing else would show that runs are stacked.
        for name in (name for name in set_aside if _labels_runs(chosen[name])):
            raise DataError(
                f'The column "{name}" seems to tell runs apart. Set `group` to it, choose one run with `where`, or '
                "`rename` it if the rows are one record."
            )
    findings = _usable(chosen, states, set_aside, analysis)
    for key in ("angles", "derivative_columns"):
        for name in getattr(analysis, key):
            if name not in states and (key != "angles" or name not in analysis.equations):
                raise SettingError(f'`{key}` names "{name}", which is not a state.{suggest(name, states)}')
    time = parts[0] if len(parts) == 1 else None
    inputs = tuple(dict.fromkeys(analysis.inputs))
    return Roles(time, tuple(states), inputs, analysis.group, analysis.weights, set_aside, parts, time_name, findings)


def _declared(table: pd.DataFrame, analysis: Analysis) -> dict[str, str]:
    """The key that gives each column its role."""
    given: dict[str, list[str]] = {
        key: [name] for key in ("time", "group", "weights") if (name := getattr(analysis, key))
    }
    given |= {"inputs": analysis.inputs, "states": analysis.states or []}
    given["derivative_columns"] = list(analysis.derivative_columns.values())
    if analysis.equations:
        require_columns(table, [name for name in given["states"] if name not in analysis.equations], "states")
        for name in given["states"]:
            if name not in analysis.equations:
                raise SettingError(f'The state "{name}" has no equation. Give it one, or declare it in `inputs`.')
        listed = (
            analysis.equations if analysis.states is None else [n for n in analysis.equations if n in analysis.states]
        )
        given |= {"states": [], "equations": [name for name in listed if name in table.columns]}
    declared: dict[str, str] = {}
    for key, columns in given.items():
        require_columns(table, columns, key)
        for name in columns:
            if declared.setdefault(name, key) != key:
                raise SettingError(f'"{name}" is named by both `{declared[name]}` and `{key}`. A column has one role.')
    return declared


def _time_parts(table: pd.DataFrame, likely: list[str], strict: bool) -> tuple[str, ...]:
    if len(likely) == 1 or make_one_time(table, likely):
        return tuple(likely)
    if not strict:
        return ()
    source = table.attrs.get("source", "the data")
    if likely:
        raise DataError(f"Any of {quoted_list(likely)} could be the time in {source}. Set `time` to one of them.")
    raise DataError(
        f"No column of {source} holds dates or is named like a time. Set `time` to one of "
        f"{quoted_list(list(table.columns))}, or set `step` to the time between rows."
    )


def _follows(column: pd.Series, time: pd.Series) -> bool:
    """Whether a column that is named like a time keeps in step with the declared one."""
    if not (is_numeric(column) and is_numeric(time)) or is_plainly_time(column):
        return True
    with np.errstate(all="ignore"):
        return bool(abs(column.corr(time)) > 0.9999)


def _is_counter(table: pd.DataFrame, name: str, group: str | None) -> bool:
    """Whether a column numbers the rows, in the whole table or in each run."""
    column = table[name]
    if not is_numeric(column) or column.count() < max(len(column) - 1, 2):
        return False
    values = column.dropna().to_numpy(float)
    if not np.isfinite(values).all() or (values % 1 != 0).any():
        return False
    steps = np.diff(np.sort(values))
    if (steps == 1).all() or (_COUNTER.fullmatch(name) and (steps > 0).all()):
        return True
    return group is not None and (column - table.groupby(group).cumcount()).nunique() == 1


def _labels_runs(column: pd.Series) -> bool:
    return bool(_RUN.fullmatch(str(column.name))) and 1 < column.nunique() <= len(column) / 3


def _set_aside(
    table: pd.DataFrame, chosen: pd.DataFrame, free: list[str], times: list[str], analysis: Analysis
) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for name in free:
        column = chosen[name]
        if name in times or holds_dates(column) or holds_durations(column):
            reasons[name] = "a time that is not used"
        elif not is_numeric(column) and column.dtype.kind != "c" and not len(stray_text(table[name])):
            reasons[name] = "text"
        elif _is_counter(table, name, analysis.group):
            reasons[name] = "a row counter"
        elif name in analysis.where and column.nunique() == 1:
            reasons[name] = "used to choose rows"
        elif _labels_runs(column):
            reasons[name] = "a label"
        elif analysis.group and column.nunique() > 1 and column.groupby(chosen[analysis.group]).nunique().max() == 1:
            reasons[name] = "constant within each run"
    for name in analysis.derive:
        if name not in (*analysis.inputs, *analysis.derivative_columns.values(), analysis.weights, analysis.group):
            sources = names([formula_for(name, table, analysis)], "var")
            reasons |= {source: f'replaced by "{name}"' for source in sources if source in free and source != name}
    kept: dict[bytes, str] = {}
    for name in (*analysis.inputs, *(name for name in free if name not in reasons)):
        flaw = _flaw(name, chosen, kept)
        if flaw and name in free:
            reasons[name] = flaw
    return {name: reasons[name] for name in free if name in reasons}


def _flaw(name: str, table: pd.DataFrame, kept: dict[bytes, str]) -> str | None:
    """Why a column can have no law of its own. `kept` gathers the sound columns by their contents."""
    values = numbers_of(table[name])
    seen = values[~np.isnan(values)]
    if not len(seen):
        return "empty"
    if seen.min() == seen.max() and len(table) > 1:
        return "constant"
    original = kept.setdefault(values.tobytes(), name)
    return None if original == name else f'a copy of "{original}"'


def _usable(
    table: pd.DataFrame, states: list[str], set_aside: dict[str, str], analysis: Analysis
) -> tuple[Finding, ...]:
    """Refuse states that can have no law, and warn of columns that were set aside for such a reason."""
    if len(states) > limits.MAX_STATES:
        raise DataError(f"There are {len(states):,} states; the limit is {limits.MAX_STATES}. List fewer in `states`.")
    if not states:
        reasons = "; ".join(f'"{name}" is {reason}' for name, reason in list(set_aside.items())[:20])
        raise DataError(
            f"No column is left to be a state{': ' * bool(reasons)}{reasons}. A state is a number that varies."
        )
    kept: dict[bytes, str] = {}
    for name in states:
        if flaw := _flaw(name, table, kept):
            raise DataError(
                f'The state "{name}" is {flaw} in the rows used, so they say nothing of its law. Leave it out.'
            )
    findings = [
        Finding(code, "warning", f'The column "{name}" is {reason}, so it can have no law and was set aside.')
        for name, reason in set_aside.items()
        for start, code in _DOUBTS.items()
        if reason.startswith(start)
    ]
    for name in analysis.inputs:
        if (flaw := _flaw(name, table, kept)) == "empty":
            raise DataError(f'The input "{name}" is empty in the rows used. Leave it out of `inputs`.')
        if flaw:
            code = _DOUBTS["constant" if flaw == "constant" else "a copy"]
            findings.append(
                Finding(code, "warning", f'The input "{name}" is {flaw}, so its own effect cannot be told.')
            )
    return tuple(findings)


def _check_formulas(table: pd.DataFrame, analysis: Analysis, time: str, states: list[str]) -> None:
    """A name that is no variable becomes a constant or an unobserved state, so catch those that cannot be meant so."""
    spare = {name.casefold(): name for name in table if name not in states and name not in analysis.inputs}
    for name in analysis.equations:
        if name not in table.columns and (not states or name.casefold() in spare.keys() - {time.casefold()}):
            require_columns(table, [name], "equations")
    variables = {*analysis.equations, time, *analysis.inputs}
    variables |= set(map(velocity, analysis.equations)) if analysis.order == 2 else set()
    operators = parse_operators(analysis.search.custom_operators)
    formulas = [
        parse(text, variables, operators) for text in (*analysis.equations.values(), *analysis.diffusion.values())
    ]
    for name in names(formulas, "par"):
        if name in table.columns and name not in analysis.fixed:
            raise SettingError(
                f'The equations use the column "{name}", which has no equation. Give it one, declare it in `inputs`, '
                "or, if a constant is meant, give the constant another name."
            )
        if name == "t" and not any(name in given for given in (analysis.fixed, analysis.start, analysis.bounds)):
            raise SettingError(f'The equations use "t", but time is called "{time}" here. Write that, or use `rename`.')
