"""A suite's tables and targets, from its saved rows. The terminal and the website show the same ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from empdyn.recovery.statistics import ABSENT, column_of, failed, number_text, percent, selected, text_of, value_of
from empdyn.recovery.suite import Plan, Table, Target

_USUAL = {
    "Exact form": "share exact",
    "Exact diffusion": "share exact_diffusion",
    "Reconstruction": "count reconstruction",
    "Generalization": "count generalization",
    "Coefficient error": "median coefficient_error",
    "CPU seconds": "median cpu_seconds",
    "Memory (MB)": "max memory_mb",
}


def tables_of(plan: Plan, rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Each table's caption and cells. A suite that declares none gets the usual measures by condition and method."""
    varied = [name for name, values in plan.conditions.items() if isinstance(values, list) and len(values) > 1]
    usual = {label: measure for label, measure in _USUAL.items() if measure.partition(" ")[2] in rows}
    caption = "Counts are means over the seeds. The coefficient error is that of the exact forms. Times are medians."
    specs = plan.tables or [Table(caption=caption, by=[*varied, "method"], show=usual)]
    return [(spec.caption, cells) for spec in specs if len(cells := _cells(spec, rows))]


def groups(rows: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[tuple[Any, ...], pd.DataFrame]]:
    """The rows for each combination of values: numbers ascending, and anything else in order of appearance."""
    keys = [column_of(rows, column).reset_index(drop=True) for column in by]
    if not keys or rows.empty:
        yield from [((), rows)] if len(rows) else []
        return
    codes = [pd.factorize(key, sort=pd.api.types.is_numeric_dtype(key))[0] for key in keys]
    for _, members in pd.Series(np.arange(len(rows))).groupby(codes):
        yield tuple(key[members.iloc[0]] for key in keys), rows.iloc[members]


def label_of(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return ABSENT
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 1e4 and value == round(value) else f"{value:g}"


def conditions_text(conditions: Mapping[str, Any]) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {label_of(value)}" for key, value in conditions.items())


def heading_of(column: str) -> str:
    return column[:1].upper() + column[1:].replace("_", " ")


def leaderboard_of(spec: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The table with the highest value of its first measure first."""
    first = next(iter(spec.show.values()))
    values = [value_of(part, first) for _, part in groups(selected(rows, spec.where), spec.by)]
    return _cells(spec, rows).iloc[np.argsort(-np.array(values), kind="stable")]


def _cells(spec: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The seeds are shown where there are several, and the cases that raised an error where there are any."""
    rows, lines = selected(rows, spec.where), []
    has_seeds, has_failures = column_of(rows, "seed").nunique() > 1, failed(rows).any()
    for key, part in groups(rows, spec.by):
        line = {heading_of(column): label_of(value) for column, value in zip(spec.by, key, strict=True)}
        line |= {label: text_of(part, measure) for label, measure in spec.show.items()}
        line |= {"Seeds": f"{part['seed'].nunique():,}"} if has_seeds else {}
        lines.append(line | ({"Failed": f"{failed(part).sum()} of {len(part)}"} if has_failures else {}))
    return pd.DataFrame(lines)


def targets_of(plan: Plan, rows: pd.DataFrame) -> pd.DataFrame:
    """Each target beside what was measured, and whether it is met."""
    return pd.DataFrame([_verdict(target, rows) for target in plan.targets])


def _verdict(target: Target, rows: pd.DataFrame) -> dict[str, str]:
    part, statistic = selected(rows, target.where), target.measure.partition(" ")[0]
    value, shown = value_of(part, target.measure), text_of(part, target.measure)
    if target.over is not None:
        value /= value_of(selected(rows, {**target.where, **target.over}), target.measure) or np.nan
        shown = ABSENT if np.isnan(value) else number_text(value)
    write = percent if statistic == "share" and target.over is None else number_text
    bounds = {"at least": target.at_least, "at most": target.at_most}
    met = (target.at_least is None or value >= target.at_least) and (target.at_most is None or value <= target.at_most)
    # Shares count failures themselves. Any other statistic is of the cases that ran, which would flatter a method.
    if statistic not in ("share", "count") and (lost := int(failed(part).sum())):
        shown, met = f"{shown}, with {lost} failed", False
    return {
        "Target": target.what,
        "Goal": " and ".join(f"{words} {write(bound)}" for words, bound in bounds.items() if bound is not None),
        "Measured": shown,
        "Outcome": "met" if met else "not run" if shown == ABSENT else "missed",
    }
